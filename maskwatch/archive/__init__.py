"""Importing an archive of frames, one folder a camera."""
