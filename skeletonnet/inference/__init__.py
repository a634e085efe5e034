"""From masks and photos to skeletons."""
