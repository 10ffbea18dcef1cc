"""The formats in which people save tables, each read into one grid of cells."""
