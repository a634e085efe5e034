import os
import subprocess
import sys

SCRIPT = """
import errno, tempfile

def refuse(*args, **kwargs):
    raise OSError(errno.EROFS, "Read-only file system")

tempfile.TemporaryFile = refuse  # how Numba tries a folder; permissions alone would not stop root

import numpy as np
from skeletonnet.graph import spanning_forest
assert spanning_forest.stats.cache_path is None
assert spanning_forest(np.array([[0, 1], [1, 0]]), 2)[0].tolist() == [True, False]
"""


def test_the_geometry_runs_where_no_folder_can_hold_compiled_code():
    subprocess.run([sys.executable, "-c", SCRIPT], env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}, check=True)
