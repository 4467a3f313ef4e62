"""Making data sets: sampling frames, converting, splitting and describing labels."""
