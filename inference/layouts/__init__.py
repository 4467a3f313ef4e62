"""Other people's detectors: one decoder for each layout of outputs."""
