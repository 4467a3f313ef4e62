"""Serves the review page on loopback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from maskwatch.errors import InputError
from maskwatch.review.access import Guard
from maskwatch.review.app import create_app
from maskwatch.review.session import Review
from maskwatch.web.server import listen, running

PORT = 8471


@contextmanager
def serving(
    review: Review, count: int, port: int | None, announce: Callable[[str], None], *, published: bool = False
) -> Iterator[str]:
    """Yields the first link. `announce` is given a new one whenever the last has been used.

    A container's own loopback cannot be published. With `published`, the page listens on all of the container's
    addresses, and compose publishes it on the host's loopback.
    """
    if published and not review.study.settings.dashboard_published_on_loopback:
        raise InputError("--published is only for the review service of docker-compose.yml")
    host, any_port = "0.0.0.0" if published else "127.0.0.1", port is None and not published
    with listen("the review", host, PORT if port is None else port, any_port) as listener:
        link = f"http://127.0.0.1:{listener.getsockname()[1]}/?token="
        guard = Guard(create_app(review, count), lambda token: announce(link + token))
        with running(guard, listener, "review"):
            yield link + guard.token
