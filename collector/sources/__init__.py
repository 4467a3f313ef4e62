"""One module for each kind of camera address."""
