"""Point clouds to point skeletons."""

from .io import read as read
from .io import write as write
