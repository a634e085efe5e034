from . import ods as ods
from . import pixels as pixels
