"""From a table to its rows and features."""
