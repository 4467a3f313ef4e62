"""Leaves cameras, or some of their days, out of every report. Their frames and totals stay, so it can be undone."""

from collections.abc import Sequence
from datetime import date

from maskwatch.errors import InputError
from scheduler.study import Study
from storage import cameras, exclusions

LONGEST_REASON = 500


def exclude(study: Study, names: Sequence[str], first: date | None, last: date | None, reason: str) -> list[int]:
    """Returns the new exclusions' ids."""
    reason = " ".join(reason.split())
    if not (0 < len(reason) <= LONGEST_REASON and reason.isprintable()):
        raise InputError(f"give the reason as plain text of at most {LONGEST_REASON} characters: it goes into exports")
    if first and last and first > last:
        raise InputError(f"the first day, {first}, is after the last, {last}")
    with study.database.write() as connection:
        return [exclusions.add(connection, cameras.find(connection, name).id, first, last, reason) for name in names]


def remove_exclusions(study: Study, ids: Sequence[int]) -> None:
    with study.database.write() as connection:
        if unknown := set(ids) - exclusions.remove(connection, ids):
            raise InputError(f"there is no exclusion {min(unknown)}: `maskwatch exclusions list` shows them")
