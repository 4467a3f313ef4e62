"""Errors whose message is written for the user."""


class StorageError(Exception):
    """A request that the database or the frame store cannot meet."""
