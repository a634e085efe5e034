"""The geometry of ridges: from thin lines to maps of scores, and from such maps back to lines."""
