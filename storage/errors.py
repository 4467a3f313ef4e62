"""Errors whose message is written for the user."""


class StorageError(Exception):
    """A request that the database or the frame store cannot meet."""


class Unavailable(StorageError):
    """The database or the frame store is down, full or refusing: the same request may work later."""


class MissingFrame(StorageError):
    """The store answered, and has no such frame."""
