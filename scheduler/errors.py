"""Errors whose message is written for the user."""


class SettingsError(Exception):
    """A setting that cannot be used."""
