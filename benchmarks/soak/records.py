"""The folder that a run writes as it goes, and that the judging reads."""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

EXPIRY_DELAY = 300  # In seconds. Expiry runs once a minute, and waits out an outage.


@dataclass(frozen=True)
class Plan:
    seconds: int = 7200
    fault_every: int = 180
    sample_every: int = 30
    cameras: int = 1000
    interval: int = 58
    keep_seconds: int = 2100
    """Over half an hour, since fixtures are recognised only from frames that far apart."""
    seed: int = 0


@dataclass(frozen=True)
class Records:
    folder: Path

    @property
    def dump(self) -> Path:
        return self.folder / "database.dump"

    def add(self, kind: str, **fields: Any) -> None:
        with (self.folder / f"{kind}.jsonl").open("a") as file:
            file.write(json.dumps({"at": time.time(), **fields}) + "\n")

    def read(self, kind: str) -> list[dict[str, Any]]:
        path = self.folder / f"{kind}.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def plan(self) -> Plan:
        (fields,) = self.read("plan")
        return Plan(**{name: fields[name] for name in vars(Plan())})


class Verdict(NamedTuple):
    passed: bool
    text: str


def none_of(what: str, found: Collection[object]) -> Verdict:
    return Verdict(not found, f"{len(found):,} {what}" + (f", such as {next(iter(found))}" if found else ""))
