"""ProMask's pretrained backbones. Their weights are downloaded, never shipped."""
