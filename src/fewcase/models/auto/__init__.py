"""The default model, which learns how far to concentrate on few features."""
