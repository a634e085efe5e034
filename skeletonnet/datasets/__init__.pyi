from . import pairs as pairs
from . import photos as photos
from . import samples as samples
from . import synthetic as synthetic
from . import synthetic_lines as synthetic_lines
