"""Errors whose message is written for the user."""


class InferenceError(Exception):
    """A model, device or picture that cannot be used."""
