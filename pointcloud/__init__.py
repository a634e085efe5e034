"""Point clouds to point skeletons."""
