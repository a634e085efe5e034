import subprocess
import sys


def test_a_changed_helper_in_another_file_is_compiled_anew(tmp_path):
    start = "from skeletonnet.compiled import compiled\n"
    (tmp_path / "caller.py").write_text(
        f"{start}from helper import value\n@compiled\ndef call():\n    return value()\n"
    )
    for value in (1, 22):
        (tmp_path / "helper.py").write_text(f"{start}@compiled\ndef value():\n    return {value}\n")
        command = [sys.executable, "-c", "import caller; print(caller.call())"]
        assert int(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout) == value
    assert list(tmp_path.rglob("caller*.nbi"))
