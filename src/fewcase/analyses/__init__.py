"""The parts of a study. Each takes a `Run` and gives a result."""
