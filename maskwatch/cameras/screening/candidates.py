"""The cameras of a list, ready to be fetched."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from collector.address import redact
from collector.errors import AddressError
from maskwatch.cameras.lists import Entry
from maskwatch.cameras.merging import entry_values, name_in
from maskwatch.cameras.names import name_for
from maskwatch.cameras.probe import FETCH_SETTINGS
from maskwatch.cameras.validation import Values
from maskwatch.errors import InputError
from scheduler.days import zone_name
from scheduler.errors import SettingsError
from scheduler.pipeline.edits import read_headers
from scheduler.positions import zone_at
from storage.cameras import Camera

MOST_CANDIDATES = 10_000


@dataclass(frozen=True)
class Candidate:
    name: str
    entry: Entry
    url: str = field(default="", repr=False)
    options: Values = field(default_factory=dict, repr=False)  # Keyword arguments of `fetch`.
    problem: str | None = None  # What is wrong with its row, in which case it is not fetched.


def candidates(entries: Sequence[Entry], known: Mapping[str, Camera], timezone: str | None) -> list[Candidate]:
    """A row that repeats an earlier one is left out. A camera that the study has keeps its name and its settings."""
    if len(entries) > MOST_CANDIDATES:
        raise InputError(f"the list has {len(entries):,} cameras: screen at most {MOST_CANDIDATES:,} at a time")
    names_by_url = {camera.url: camera.name for camera in known.values() if camera.url}
    taken = Counter({*known, *map(name_in, entries)})
    found: dict[tuple[str, str], Candidate] = {}
    for entry in entries:
        name = name_in(entry) or names_by_url.get(entry.cells.get("url", ""), "")
        try:
            values = (asdict(known[name]) if name in known else {}) | entry_values(entry, known.get(name))
            if not (url := (values["url"] or "").strip()):
                raise InputError("the address is missing")
            name = name or names_by_url.setdefault(url, name_for(url, taken))
            named = replace(entry, cells=entry.cells | {"name": name})
            found.setdefault((name, url), Candidate(name, named, url, _fetch_options(values, timezone)))
        except (AddressError, InputError, SettingsError) as error:
            found[name, entry.where] = Candidate(redact(name) or entry.where, entry, problem=f"{entry.where}: {error}")
    return list(found.values())


def _fetch_options(values: Values, timezone: str | None) -> Values:
    zone = values.get("timezone") or timezone
    if not zone and values.get("latitude") is not None and values.get("longitude") is not None:
        zone = zone_at(values["latitude"], values["longitude"])
    options = {name: values.get(name) for name in FETCH_SETTINGS}
    return options | {"timezone": zone_name(zone), "headers": read_headers(values.get("headers"))}
