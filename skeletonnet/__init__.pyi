from .geometry.branch import Branch as Branch
from .geometry.skeleton import Skeleton as Skeleton
from .inference.detect import detect as detect
from .inference.masks import extract as extract
from .inference.masks import skeletonize as skeletonize
from .models import load_model as load_model
from .training import train as train
from .version import __version__ as __version__
