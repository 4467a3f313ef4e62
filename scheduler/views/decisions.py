"""Carries a user's decision to count a fixture over to other fixtures at the same place, those of other models too."""

from collections.abc import Sequence

from storage import fixtures, models
from storage.database import Connection
from storage.fixtures import Fixture, Scope, Sighting


def is_ignored_at(place: Fixture | Sighting, scope: Scope, known: Sequence[Fixture]) -> bool:
    """Whether a new fixture there is left out. Its own model's fixtures decide, or else other models'."""
    there = _at(place, scope, known)
    own = [fixture for fixture in there if fixture.model_id == scope.model_id]
    return all(fixture.ignored for fixture in own or there)


def share_decisions(connection: Connection, camera_id: int) -> None:
    """Make other models' fixtures agree with the counting model's, which are those that a user sees and overrules."""
    known = fixtures.of_camera(connection, camera_id)
    if all(fixture.ignored for fixture in known) or not (counting := models.counting_model(connection)):
        return
    deciding = [fixture for fixture in known if fixture.model_id == counting.id]
    for fixture in known:
        if fixture.model_id != counting.id and (there := _at(fixture, fixture.scope, deciding)):
            ignored = all(other.ignored for other in there)
            if ignored != fixture.ignored:
                fixtures.set_ignored(connection, fixture.id, ignored)


def _at(place: Fixture | Sighting, scope: Scope, known: Sequence[Fixture]) -> list[Fixture]:
    """Models draw boxes of different sizes around one thing, so it is enough that one box holds the other's centre."""
    same_size = (fixture for fixture in known if (fixture.width, fixture.height) == (scope.width, scope.height))
    return [fixture for fixture in same_size if _holds(fixture, place) or _holds(place, fixture)]


def _holds(outer: Fixture | Sighting, inner: Fixture | Sighting) -> bool:
    return outer.x1 <= (inner.x1 + inner.x2) / 2 <= outer.x2 and outer.y1 <= (inner.y1 + inner.y2) / 2 <= outer.y2
