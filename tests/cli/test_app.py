import subprocess
import sys

from typer.testing import CliRunner

import skeletonnet
from skeletonnet.cli import app


def test_help_lists_the_commands_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "skeletonnet", "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "rich", "tensorflow", "keras", "numba", "cv2"}
    assert all(f"  {name} " in process.stdout for name in ("demo", "predict", "train", "evaluate", "export"))


def test_version():
    assert CliRunner().invoke(app, ["--version"]).output == f"skeletonnet {skeletonnet.__version__}\n"


def test_a_users_error_is_one_line(tmp_path):
    result = CliRunner().invoke(app, ["predict", str(tmp_path / "gone.png"), "-o", str(tmp_path)])
    assert result.exit_code == 1
    assert result.stderr == f"Error: {tmp_path / 'gone.png'}: No such file or folder.\n"
