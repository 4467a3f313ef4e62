"""A camera's URL to one current picture, or a named failure."""
