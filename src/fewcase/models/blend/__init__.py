"""The blend of kernel ridge classifiers."""
