"""The database and the frame store."""
