"""SkeletonNetV2 (Nathan and Kansal, 2021): one trunk, in the paper's dense form and in the slim form of the presets."""
