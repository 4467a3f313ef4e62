"""PostgreSQL connections that cannot wait for ever.

TCP keep-alives notice a server that has vanished. They do not notice a proxy or a NAT gateway that acknowledges packets
and forwards nothing, and libpq has no time limit for an answer. So a watchdog thread looks at each call that has waited
long. It asks over a new connection whether the server is working on that call, and cuts the old connection if not.
"""

import os
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache, wraps
from typing import Any, TypeVar
from weakref import WeakSet

import psycopg2
from psycopg2.extensions import connection, cursor

T = TypeVar("T")
OPTIONS = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "tcp_user_timeout": 60_000}
LONGEST_SILENCE = 40.0  # seconds
CHECK_EVERY = 2.0  # seconds
_IS_WORKING = """
SELECT 1 FROM pg_stat_activity WHERE application_name = %s
AND (wait_event_type IS DISTINCT FROM 'Client' OR state_change > clock_timestamp() - %s * interval '1 second')
"""


def connect(**parameters: Any) -> "WatchedConnection":
    # The name finds this session in pg_stat_activity. A process id would not do so behind a connection pooler.
    name = f"maskwatch {secrets.token_hex(6)}"
    parameters = OPTIONS | parameters | {"application_name": name}
    opened: WatchedConnection = psycopg2.connect(
        connection_factory=WatchedConnection, cursor_factory=_WatchedCursor, **parameters
    )
    opened.parameters = parameters
    _watchdog(os.getpid()).watch(opened)
    return opened


def _watched(method: Callable[..., T]) -> Callable[..., T]:
    @wraps(method)
    def call(self: Any, *arguments: Any, **options: Any) -> T:
        session = self.connection if isinstance(self, cursor) else self
        session.waiting_since = time.monotonic()
        try:
            return method(self, *arguments, **options)
        finally:
            session.waiting_since = None

    return call


class WatchedConnection(connection):  # type: ignore[misc]
    parameters: dict[str, Any]
    waiting_since: float | None = None
    commit = _watched(connection.commit)
    rollback = _watched(connection.rollback)

    def cut(self) -> None:
        """Make the waiting call fail as it does when the server hangs up. Closing would wait for that call."""
        with suppress(OSError, psycopg2.Error), socket.socket(fileno=socket.dup(self.fileno())) as duplicate:
            duplicate.shutdown(socket.SHUT_RDWR)


class _WatchedCursor(cursor):  # type: ignore[misc]
    execute = _watched(cursor.execute)
    executemany = _watched(cursor.executemany)
    # These talk to the server only when a result is streamed.
    fetchmany = _watched(cursor.fetchmany)
    fetchall = _watched(cursor.fetchall)
    close = _watched(cursor.close)


class _Watchdog:
    def __init__(self) -> None:
        self._sessions: WeakSet[WatchedConnection] = WeakSet()
        self._lock = threading.Lock()
        threading.Thread(target=self._run, name="database watchdog", daemon=True).start()

    def watch(self, session: WatchedConnection) -> None:
        with self._lock:
            self._sessions.add(session)

    def _run(self) -> None:
        while True:
            time.sleep(CHECK_EVERY)
            self._start_checks()

    def _start_checks(self) -> None:
        with self._lock:
            sessions = list(self._sessions)
        for session in sessions:
            if (since := session.waiting_since) and time.monotonic() - since > LONGEST_SILENCE:
                session.waiting_since = since = time.monotonic()
                threading.Thread(target=_cut_if_silent, args=(session, since), daemon=True).start()


@cache
def _watchdog(process_id: int) -> _Watchdog:
    """One for each process, since a thread does not survive a fork."""
    return _Watchdog()


def _cut_if_silent(session: WatchedConnection, since: float) -> None:
    if not _server_is_working_on(session) and session.waiting_since == since:
        session.cut()


def _server_is_working_on(session: WatchedConnection) -> bool:
    parameters = session.parameters | {"application_name": "maskwatch watchdog"}
    with (
        suppress(psycopg2.Error),
        closing(psycopg2.connect(connection_factory=WatchedConnection, **parameters)) as probe,
    ):
        limit = threading.Timer(OPTIONS["connect_timeout"], probe.cut)
        limit.start()
        try:
            query = probe.cursor()
            query.execute(_IS_WORKING, (session.parameters["application_name"], LONGEST_SILENCE / 2))
            return bool(query.rowcount)
        finally:
            limit.cancel()
    return False
