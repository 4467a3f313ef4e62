"""Encoded pictures and video to pixels."""
