"""No PostgreSQL connection, lock or transaction can hold a worker for good."""

import socket
import threading
import time
from contextlib import ExitStack, closing, suppress

import pytest

from storage import database
from storage import postgres as driver
from storage.database import Database, Lock, lock
from storage.errors import Unavailable


class Relay:
    """Forwards TCP. A silenced connection stays open and acknowledges everything, so keep-alives notice nothing."""

    def __init__(self, port):
        self._target, self._sockets, self._silent = ("127.0.0.1", port), ExitStack(), set()
        self._listener, self._clients = self._sockets.enter_context(socket.create_server(("127.0.0.1", 0))), []
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def silence(self):
        self._silent |= set(self._clients)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._sockets.close()

    def _accept(self):
        with suppress(OSError):
            while client := self._sockets.enter_context(self._listener.accept()[0]):
                server = self._sockets.enter_context(socket.create_connection(self._target))
                self._clients.append(client)
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._forward, args=(client, *ends), daemon=True).start()

    def _forward(self, client, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                if client not in self._silent:
                    target.sendall(data)


@pytest.fixture
def relayed(postgres, monkeypatch):
    monkeypatch.setattr(driver, "LONGEST_SILENCE", 0.5)
    with closing(Relay(postgres.port)) as relay:
        url = postgres.new_database().replace(f":{postgres.port}/", f":{relay.port}/")
        with closing(Database(url)) as opened:
            yield opened, relay


def test_a_pooled_connection_that_went_silent_is_replaced(relayed):
    opened, relay = relayed
    before = opened.now()
    relay.silence()
    assert opened.now() > before


@pytest.mark.parametrize("statement", ["SELECT 1", None])
def test_silence_in_a_statement_or_a_commit_is_an_outage(relayed, statement):
    opened, relay = relayed
    with pytest.raises(Unavailable), opened.write() as connection:
        relay.silence()
        if statement:
            connection.exec_driver_sql(statement)
    with opened.write() as connection:
        assert connection.exec_driver_sql("SELECT 1").scalar() == 1


def test_a_slow_statement_is_not_taken_for_silence(relayed):
    with relayed[0].read() as connection:
        assert connection.exec_driver_sql("SELECT 1 FROM pg_sleep(3)").scalar() == 1


def test_a_frozen_transaction_loses_its_locks_and_others_do_not_wait_for_it(postgres, monkeypatch):
    monkeypatch.setattr(database, "LONGEST_LOCK_WAIT", 0.1)
    monkeypatch.setattr(database, "LONGEST_IDLE", 3)
    with closing(Database(postgres.new_database())) as opened, pytest.raises(Unavailable), opened.write() as frozen:
        lock(frozen, Lock.SCHEDULE)
        with pytest.raises(Unavailable, match="lock timeout"), opened.write() as other:
            lock(other, Lock.SCHEDULE)
        time.sleep(3.5)
        with opened.write() as other:
            assert other.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({Lock.SCHEDULE:d}, 0)").scalar()
