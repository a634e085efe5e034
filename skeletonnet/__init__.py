"""Clean, measurable centre lines from masks, point clouds and photos."""

import lazy_loader

# Names load on first use, so that importing the package costs neither TensorFlow nor Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
