"""Trains the detector and exports it. Needs the `train` extra."""
