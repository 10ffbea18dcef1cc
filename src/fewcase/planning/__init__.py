"""How many cases are needed: before there is data, and from a pilot."""
