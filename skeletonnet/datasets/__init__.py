"""Training data: readers, augmentation and synthetic shapes."""
