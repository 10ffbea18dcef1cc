"""The forms in which people save tables, each read into one grid of cells."""
