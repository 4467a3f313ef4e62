"""Turns query results into typed objects, so that no SQLAlchemy row leaves this package.

A row's class is a frozen dataclass or a NamedTuple whose fields are named as the query's columns. The order of the
columns does not matter, and further columns are ignored.
"""

from collections.abc import Callable, Iterator
from functools import cache
from inspect import signature
from itertools import starmap
from typing import Any, TypeVar

from sqlalchemy import Result

T = TypeVar("T")


def iter_rows(kind: Callable[..., T], result: Result[*tuple[Any, ...]]) -> Iterator[T]:
    return starmap(kind, result.columns(*_field_names(kind)))


def all_rows(kind: Callable[..., T], result: Result[*tuple[Any, ...]]) -> list[T]:
    return list(starmap(kind, result.columns(*_field_names(kind)).all()))


def first_row(kind: Callable[..., T], result: Result[*tuple[Any, ...]]) -> T | None:
    row = result.columns(*_field_names(kind)).first()
    return None if row is None else kind(*row)


@cache
def _field_names(kind: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(signature(kind).parameters)
