"""Pictures to faces."""
