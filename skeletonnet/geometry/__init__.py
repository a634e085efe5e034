"""The medial axis, its prior and selection, and the `Skeleton`. Nothing here knows of Keras."""
