"""The classifiers: thin estimators over pure functions."""
