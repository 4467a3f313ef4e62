"""Errors whose message is written for the user."""


class AddressError(Exception):
    """An address or header that no camera can have."""
