"""Errors whose message is written for the user."""

from collector.outcome import Outcome


class AddressError(Exception):
    """An address or header that no camera can have."""


class FetchError(Exception):
    """Ends an attempt with a named outcome. `fetch` turns it into a `Result`."""

    def __init__(self, outcome: Outcome, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.retry_after = retry_after
