"""Small linear models that can be written down as a formula."""
