"""Folds, metrics, intervals and permutation tests."""
