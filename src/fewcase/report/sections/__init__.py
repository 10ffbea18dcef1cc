"""One renderer for each type of result, in the module that is named after the type."""
