"""Errors whose message is written for the user."""


class StorageError(Exception):
    """A request that the database or the frame store cannot meet."""


class Unavailable(StorageError):
    """The database or the frame store is down, full or refusing: the same request may work later."""


class UnreadableFrame(StorageError):
    """The store works, but this one frame is missing or cannot be read."""


class NotDeleted(Unavailable):
    """Some frames could not be deleted. The others are gone."""

    def __init__(self, message: str, keys: set[str]) -> None:
        super().__init__(message)
        self.keys = keys
