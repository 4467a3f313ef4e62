"""Finds the corrections of a report's cameras. `corrected_groups` applies them to rates over several cameras."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from maskwatch.tables.writing import counted
from storage import corrections, reports
from storage.corrections import Basis, CameraCorrection
from storage.database import Connection, Database
from storage.reports import Selection

Corrections = Mapping[int, Sequence[CameraCorrection]]
"""By camera. Each has a calibration."""

OTHER_MODEL = "No corrected rates: only another model was checked. Run `maskwatch review` or `maskwatch calibrate`."
NOTES = {
    Basis.stale: "No corrected rates for {}: zones, fixtures or a purge have changed what counts in the labelled "
    "frames. Run `maskwatch calibrate` again, with the same labels.",
    Basis.unfit: "No corrected rates for {} whose heads mostly can't be told by eye.",
    Basis.unknown: "The corrected rates of {} are not reliable: an earlier release did not record which cameras its "
    "calibration holds for. Run `maskwatch calibrate` again, with the same labels.",
}


def find_corrections(connection: Connection, selection: Selection, counting: bool) -> tuple[Corrections, list[str]]:
    """The selected cameras' corrections, and what a reader should know about them."""
    if not (stored := corrections.of_model(connection, selection.model_id)):
        return {}, [OTHER_MODEL] if counting and corrections.any_model_has_one(connection) else []
    selected = [stored.get(camera.id, []) for camera in reports.selected_cameras(connection, selection)]
    found = {own[0].camera_id: kept for own in selected if (kept := [each for each in own if each.calibration])}
    bases = Counter(basis for own in selected for basis in {each.basis for each in own})
    return found, list(_notes(bases, len(found), len(selected)))


def corrected_summary(database: Database, model_id: int) -> str:
    """Which cameras the labels and answers correct now."""
    with database.read() as connection:
        stored = corrections.of_model(connection, model_id).values()
    bases = Counter(kept[-1] for own in stored if (kept := [each.basis for each in own if each.calibration]))
    if not bases:
        return (
            "No camera is corrected: that takes at least 50 answers or 10 labelled frames, with 10 masked and 10 bare "
            "faces, from the camera itself or from others whose faces are of like size and in like light."
        )
    summary = f"Rates and trends now have a correction for {counted(bases.total(), 'camera')}."
    if borrowed := bases[Basis.matching]:
        summary += f" For {borrowed:,} of them, it is pooled from checks of faces of like size and in like light."
    return summary


def _notes(bases: Counter[str], corrected: int, cameras: int) -> Iterator[str]:
    if 0 < corrected < cameras:
        yield (
            f"There is a correction for {corrected:,} of {cameras:,} cameras. In a corrected rate over several "
            "cameras, the others stay as they were counted."
        )
    yield from (text.format(counted(bases[basis], "camera")) for basis, text in NOTES.items() if bases[basis])
