"""Reading images, and writing and drawing skeletons."""
