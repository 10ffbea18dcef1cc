"""What is done to the features inside a fold, one job to a file."""
