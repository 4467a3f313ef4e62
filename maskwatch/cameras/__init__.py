"""A study's cameras: adding, changing, importing and trying them."""
