"""Finding, reading, checking and packing model files."""
