import os
import subprocess
import sys

SCRIPT = """
import errno, tempfile

def refuse(*args, **kwargs):
    raise OSError(errno.EROFS, "Read-only file system")

tempfile.TemporaryFile = refuse  # how Numba tries a folder; permissions alone would not stop root

import numpy as np
from skeletonnet.geometry.raster import edge_pixels
assert edge_pixels.stats.cache_path is None
assert edge_pixels(np.array([[0.0, 0.0], [0.0, 3.0]]), np.array([[0, 1]]), 10)[0].tolist() == [11, 12, 13]
"""


def test_the_geometry_runs_where_no_folder_can_hold_compiled_code():
    subprocess.run([sys.executable, "-c", SCRIPT], env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}, check=True)
