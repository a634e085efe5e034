"""What SkeletonNetV2 is told of a shape, and how its answers become scores. Nothing here needs Keras."""
