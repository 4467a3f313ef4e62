"""Errors whose message is written for the user."""


class InputError(Exception):
    """An option or file that cannot be used."""
