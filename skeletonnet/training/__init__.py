"""The one trainer, for masks, point clouds and photos."""

import lazy_loader

# Recipes can be read without TensorFlow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
