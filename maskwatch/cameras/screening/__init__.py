"""Judges candidate cameras by a few frames each, without storing anything."""
