"""ProMask (Bai, Ye and Liu): skeletons from photos, on the paper's VGG16 or on a frozen DINOv2."""
