"""The jobs `study`, `fit` and `predict`, and the model file."""
