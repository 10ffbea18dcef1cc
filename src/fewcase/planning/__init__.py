"""How many cases are needed, before there is data."""
