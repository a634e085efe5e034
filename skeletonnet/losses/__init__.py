"""The losses of SkeletonNetV2 and ProMask."""
