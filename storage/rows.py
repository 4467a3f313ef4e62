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
    return starmap(kind, _in_field_order(kind, result))


def all_rows(kind: Callable[..., T], result: Result[*tuple[Any, ...]]) -> list[T]:
    return list(starmap(kind, _in_field_order(kind, result).all()))


def first_row(kind: Callable[..., T], result: Result[*tuple[Any, ...]]) -> T | None:
    row = _in_field_order(kind, result).first()
    return None if row is None else kind(*row)


def _in_field_order(kind: Callable[..., Any], result: Result[*tuple[Any, ...]]) -> Result[*tuple[Any, ...]]:
    names = _field_names(kind)
    return result if tuple(result.keys()) == names else result.columns(*names)


@cache
def _field_names(kind: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(signature(kind).parameters)
