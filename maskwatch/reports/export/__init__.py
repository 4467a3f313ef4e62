"""A study's counts as a Frictionless data package, for a journal or a repository."""

import hashlib
import json
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from maskwatch.errors import InputError
from maskwatch.folders import new_folder
from maskwatch.reports.export import codebook
from maskwatch.reports.export.methods import Provenance, methods
from maskwatch.reports.export.tables import Contents, Table
from maskwatch.reports.query import Query
from maskwatch.reports.scope import Report, main_scope
from maskwatch.tables.writing import as_csv, counted, iso
from storage import models, reports
from storage.database import Database
from storage.snapshot import snapshot

COLUMNS = ("file", "rows", "bytes")
DESCRIPTOR = "datapackage.json"


def export(
    database: Database,
    query: Query,
    folder: Path,
    advance: Callable[[int], None] = lambda _: None,
    most_camera_days: int | None = None,
) -> Report:
    """Gives a row for each file. `advance` is told of each camera as its hours are written, which takes the longest."""
    created = database.now()
    # All tables come from one instant, so the hours add up to the days even while the study is running.
    with snapshot(database) as study, new_folder(folder) as scratch:
        with study.read() as connection:
            scope = main_scope(connection, query)
            if not scope or not (camera_days := reports.count_camera_days(connection, scope.selection)):
                raise InputError("no analysed frames match, so there is nothing to export")
            if camera_days > (most_camera_days or camera_days):
                raise InputError(f"this is over {most_camera_days:,} camera-days: use `maskwatch export`")
            model, simulated = models.by_id(connection, scope.selection.model_id), reports.is_simulated(connection)
        contents = Contents(study, query, scope, created, advance)
        tables = {table: _write_table(scratch, table) for table in contents.tables()}
        provenance = Provenance(version("maskwatch"), model, simulated)
        summary = contents.summary
        title = f"Face-mask counts from webcams, {summary.first_day} to {summary.last_day}" + " (simulated)" * simulated
        resources = [
            *tables.values(),
            _write(scratch, "codebook.md", "text/markdown", codebook.page(title, list(tables))),
            _write(scratch, "methods.md", "text/markdown", [methods(summary, provenance)]),
        ]
        descriptor = {
            "profile": "data-package",
            "name": "maskwatch-simulated-counts" if simulated else "maskwatch-counts",
            "title": title,
            "created": iso(created),
            "software": {"name": "maskwatch", "version": provenance.version},
            "model": {"name": contents.privacy.model_name(model.name), "hash": model.hash},
            "simulated": simulated,
            "resources": resources,
        }
        described = _write(scratch, DESCRIPTOR, "application/json", [json.dumps(descriptor, indent=2), "\n"])
    files = [described, *resources]
    rows = [{"file": each["path"], "rows": each.get("rows"), "bytes": each["bytes"]} for each in files]
    return Report(COLUMNS, rows, _notes(contents))


def _write_table(folder: Path, table: Table) -> dict[str, Any]:
    count = 0

    def rows() -> Iterable[dict[str, Any]]:
        nonlocal count
        for row in table.rows:
            count += 1
            yield row

    resource = _write(folder, f"{table.name}.csv", "text/csv", as_csv(table.columns, rows()))
    # The dialect is stated because a reader that guesses it can take a name's semicolon or apostrophe for syntax.
    dialect = {"delimiter": ",", "quoteChar": '"', "doubleQuote": True, "lineTerminator": "\n", "header": True}
    described = {"profile": "tabular-data-resource", "description": table.description, "rows": count}
    return resource | described | {"dialect": dialect, "schema": codebook.schema(table)}


def _write(folder: Path, name: str, mediatype: str, pieces: Iterable[str]) -> dict[str, Any]:
    """Gives the file's entry in the descriptor."""
    path, digest = folder / name, hashlib.sha256()
    with path.open("wb") as file:
        for piece in map(str.encode, pieces):
            file.write(piece)
            digest.update(piece)
    kind = {"format": path.suffix[1:], "mediatype": mediatype, "encoding": "utf-8"}
    return {
        "name": path.stem,
        "path": name,
        **kind,
        "bytes": path.stat().st_size,
        "hash": f"sha256:{digest.hexdigest()}",
    }


def _notes(contents: Contents) -> list[str]:
    notes = list(contents.scope.notes)
    if renamed := contents.privacy.renamed:
        notes.append(
            f"The names of {counted(renamed, 'camera')} gave away an address, so they are numbered in the package. "
            "`maskwatch cameras edit --name` gives them names of your own."
        )
    return [*notes, "Read methods.md, which is a draft, and add your authors and licence to datapackage.json."]
