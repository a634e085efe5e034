import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real benchmarks, which are not ours to ship."""
    folder = os.environ.get("SKELETONNET_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the real benchmarks: set SKELETONNET_DATA to their folder")
    return Path(folder)
