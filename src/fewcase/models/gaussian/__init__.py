"""Bayes classifiers for Gaussian classes and mixtures."""
