"""What each column is, and the checks for leaks that follow from it."""
