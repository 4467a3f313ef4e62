"""Writes many rows at a small cost for each. SQLAlchemy would take longer over a row's parameters than the database.

PostgreSQL gets one statement, with all its rows in one JSON parameter. SQLite runs a prepared statement for each row.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import msgspec
import sqlalchemy as sa

from storage import database
from storage.database import Connection

Given = Mapping[str, sa.ColumnElement[Any]]
"""A row's values, by the keys of their columns."""
_ENCODER = msgspec.json.Encoder(enc_hook=lambda number: number.item())  # The hook is for NumPy's numbers.


def insert(connection: Connection, table: sa.Table, keys: tuple[str, ...], rows: Sequence[Sequence[Any]]) -> None:
    """Each row holds the values of the columns with these keys."""
    if not rows:
        return
    if (dialect := connection.dialect).name == "sqlite":
        columns = [table.c[key] for key in keys]
        binders = (column.type.dialect_impl(dialect).bind_processor(dialect) for column in columns)
        bound = (map(bind, own) if bind else own for bind, own in zip(binders, zip(*rows, strict=True), strict=True))
        names, marks = ", ".join(f'"{column.name}"' for column in columns), ", ".join("?" * len(keys))
        statement = f"INSERT INTO {table.name} ({names}) VALUES ({marks})"
        connection.exec_driver_sql(statement, list(zip(*bound, strict=True)))
    else:
        connection.execute(_insert_from_json(table, keys), {"rows": _as_json(table, keys, rows)})


def upsert(connection: Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """As `database.upsert`, for rows of which no two have the same primary key."""
    if connection.dialect.name == "sqlite" or not rows:
        return database.upsert(connection, table, rows)
    keys = tuple(rows[0])
    values = [tuple(row[key] for key in keys) for row in rows]
    connection.execute(_insert_from_json(table, keys, overwrite=True), {"rows": _as_json(table, keys, values)})
    return None


def update(
    connection: Connection,
    table: sa.Table,
    keys: tuple[str, ...],
    rows: Sequence[tuple[Any, ...]],
    statement_for: Callable[[Given], sa.Update],
) -> None:
    """Runs the statement for each of `rows`, of which no two may change the same row of the table."""
    if not rows:
        return
    if connection.dialect.name == "sqlite":
        given = {key: sa.bindparam(f"given_{key}", type_=table.c[key].type) for key in keys}
        names = [parameter.key for parameter in given.values()]
        connection.execute(statement_for(given), [dict(zip(names, row, strict=True)) for row in rows])
    else:
        connection.execute(statement_for(_from_json(table, keys)), {"rows": _as_json(table, keys, rows)})


@cache
def _from_json(table: sa.Table, keys: tuple[str, ...]) -> Given:
    records = sa.func.json_populate_recordset(sa.literal_column(f"NULL::{table.name}"), sa.bindparam("rows"))
    columns = records.table_valued(*(sa.column(table.c[key].name, table.c[key].type) for key in keys)).c
    return dict(zip(keys, columns, strict=True))


@cache
def _insert_from_json(table: sa.Table, keys: tuple[str, ...], *, overwrite: bool = False) -> sa.Insert:
    statement: sa.Insert = database.upsert_statement("postgresql", table, keys) if overwrite else sa.insert(table)
    return statement.from_select(keys, sa.select(*_from_json(table, keys).values()))


def _as_json(table: sa.Table, keys: tuple[str, ...], rows: Sequence[Sequence[Any]]) -> str:
    names = [table.c[key].name for key in keys]
    records = [dict(zip(names, row, strict=True)) for row in rows]
    for name in (table.c[key].name for key in keys if isinstance(table.c[key].type, sa.LargeBinary)):
        for record in records:
            if record[name] is not None:
                record[name] = f"\\x{record[name].hex()}"
    return _ENCODER.encode(records).decode()
