"""The health of cameras and workers, and its metrics."""
