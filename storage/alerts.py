"""The troubles that alerts follow, and the messages that were sent or wait to be."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

import sqlalchemy as sa

from storage.database import Connection, upsert
from storage.rows import all_rows
from storage.schema import alerts, troubles

_WAITING = alerts.c.sent_at.is_(None)


@dataclass(frozen=True)
class TroubleRow:
    key: str
    since: datetime
    noticed_at: datetime
    told_at: datetime | None = None
    ended_at: datetime | None = None


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    good_news: bool = False


@dataclass(frozen=True)
class WaitingAlert:
    id: int
    address: int
    title: str
    body: str
    good_news: bool
    made_at: datetime
    next_try_at: datetime
    problem: str | None


def known_troubles(connection: Connection) -> dict[str, TroubleRow]:
    return {row.key: row for row in all_rows(TroubleRow, connection.execute(sa.select(troubles)))}


def save_troubles(connection: Connection, changed: Sequence[TroubleRow], gone: Collection[str]) -> None:
    upsert(connection, troubles, [asdict(row) for row in changed])
    if gone:
        connection.execute(
            sa.delete(troubles).where(troubles.c.key == sa.bindparam("gone")), [{"gone": k} for k in gone]
        )


def queue(connection: Connection, message: Message, addresses: int, now: datetime) -> None:
    """One row for each address. What still waits for an address that the settings no longer have is dropped."""
    connection.execute(sa.delete(alerts).where(_WAITING, alerts.c.address > addresses))
    row = asdict(message) | {"made_at": now, "next_try_at": now}
    connection.execute(sa.insert(alerts), [row | {"address": number} for number in range(1, addresses + 1)])


def waiting(connection: Connection, address: int | None = None) -> list[WaitingAlert]:
    """Oldest first."""
    query = sa.select(alerts).where(_WAITING, sa.true() if address is None else alerts.c.address == address)
    return all_rows(WaitingAlert, connection.execute(query.order_by(alerts.c.id)))


def postpone(connection: Connection, alert_id: int, until: datetime, problem: str | None) -> None:
    connection.execute(sa.update(alerts).where(alerts.c.id == alert_id).values(next_try_at=until, problem=problem))


def mark_sent(connection: Connection, ids: Collection[int], now: datetime) -> None:
    connection.execute(sa.update(alerts).where(alerts.c.id.in_(ids)).values(sent_at=now, problem=None))
