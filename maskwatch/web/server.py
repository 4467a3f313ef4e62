"""Runs the dashboard in a thread."""

import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from scheduler.errors import SettingsError
from scheduler.study import Study

STOP_SECONDS = 2


@contextmanager
def serving(study: Study, host: str | None = None, port: int | None = None, *, any_port: bool = True) -> Iterator[str]:
    """Yields the dashboard's URL. With `any_port`, a free port stands in for one that is taken.

    The dashboard opens the study again for itself, so that its readers never hold the pipeline's connections.
    """
    from maskwatch.web.access import required_token
    from maskwatch.web.app import create_app

    host = host or study.settings.dashboard_host
    token = required_token(study.settings, host)
    port = study.settings.dashboard_port if port is None else port
    with (
        listen("the dashboard", host, port, any_port) as listener,
        Study(study.settings) as own,
        running(create_app(own, token), listener, "dashboard"),
    ):
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        yield f"http://{shown}:{listener.getsockname()[1]}"


@contextmanager
def running(app: ASGIApp, listener: socket.socket, name: str) -> Iterator[None]:
    """Serves the app in a thread of that name."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(STOP_SECONDS + 5)


def listen(what: str, host: str, port: int, any_port: bool) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and any_port and port:
            return listen(what, host, 0, any_port=False)
        reason = "the port is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise SettingsError(f"{what} cannot listen on {host}:{port}: {reason}") from None
    # Inherited by each connection. asyncio skips it on a socket made this way, and each answer would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
