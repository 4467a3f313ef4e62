"""Derives each camera's correction from labels and answers, and its corrected days from that."""
