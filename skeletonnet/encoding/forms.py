"""Each form's encoding, by the name that a model or an exported file gives. All have `score` and `maps`."""

from . import dense, slim

ENCODINGS = {"slim": slim, "paper": dense}
