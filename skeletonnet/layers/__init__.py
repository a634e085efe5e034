"""The layers of SkeletonNetV2 and ProMask, in `keras.ops`."""
