"""Errors whose message is written for the user."""

from collector.outcome import Outcome


class AddressError(Exception):
    """An address, header or setting that no camera can have.

    The message may quote the address, without its password, for the person who typed it. A user name or a path can be
    a secret too, so whatever is stored or shown on the dashboard uses `reason`, which quotes nothing.
    """

    def __init__(self, reason: str, redacted_address: str = "") -> None:
        super().__init__(f"{reason}: {redacted_address}" if redacted_address else reason)
        self.reason = reason


class FetchError(Exception):
    """Ends an attempt with a named outcome. `fetch` turns it into a `Result`.

    `status` is the HTTP status that caused it, if one did.
    """

    def __init__(
        self, outcome: Outcome, detail: str, retry_after: float | None = None, status: int | None = None
    ) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.retry_after = retry_after
        self.status = status

    def without_traceback(self) -> "FetchError":
        """A plain copy to keep, since a traceback holds on to every download that was being read."""
        return FetchError(self.outcome, str(self), self.retry_after, self.status)


class NotReadyError(FetchError):
    """An answer that is still empty. Servers that start their camera on demand give one, so we ask again."""
