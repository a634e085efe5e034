import os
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


def test_only_a_run_that_compiles_says_so(tmp_path):
    (tmp_path / "kernel.py").write_text(
        "from skeletonnet.cli.kernels import explained\n"
        "from skeletonnet.raster.balls import fill_balls\n"
        "import numpy as np\n"
        "with explained():\n"
        "    fill_balls(np.zeros((3, 3), np.uint8), np.ones((1, 2)), np.ones(1), np.ones(1, np.int32))\n"
        "import scipy.linalg.cython_blas\n"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [
        subprocess.run([sys.executable, tmp_path / "kernel.py"], env=environment, capture_output=True, check=True)
        for _ in "12"
    ]
    assert [run.stderr.count(b"only the first time") for run in runs] == [1, 0]
