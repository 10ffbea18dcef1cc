"""Classifiers, and the steps that run inside a fold."""
