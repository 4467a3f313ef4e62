"""Whether a picture is usable, and whether it is new."""
