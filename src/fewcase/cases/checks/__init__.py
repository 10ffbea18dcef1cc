"""One check to a file. Each puts a fault right, reports it, or stops the study."""
