"""Which models there are, and whether one works."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from inference.errors import InferenceError
from inference.naming import resolve
from maskwatch.errors import InputError
from scheduler.settings import load_settings

if TYPE_CHECKING:
    from inference.detector import Detector

CHECK_COLUMNS = (
    "model",
    "hash",
    "layout",
    "input_px",
    "mb",
    "second_stage",
    "tta",
    "device",
    "faces",
    "found",
    "false",
    "ok",
    "problem",
)
SHORT_HASH = 12


def model_rows() -> list[dict[str, Any]]:
    """Listing neither makes a study nor pins a model to one."""
    from scheduler.study import Study
    from storage import models

    settings, stored = load_settings(), []
    if settings.database_url or settings.sqlite_file.exists():
        with Study(settings) as study, study.database.read() as connection:
            stored = list(models.every(connection))
    named = {"shipped": resolve(None)} | ({"MASKWATCH_MODEL": resolve(settings.model)} if settings.model else {})
    counting = {model.hash for model in stored if model.counting}
    listed: list[tuple[str, Any]] = [*named.items(), *(("study", model) for model in stored)]
    return [
        {"name": model.name, "hash": model.hash[:SHORT_HASH], "source": source, "counting": model.hash in counting}
        for source, model in listed
    ]


def layout_rows() -> list[dict[str, Any]]:
    from inference.layouts.catalogue import LAYOUTS

    return [
        {"layout": name, "finds": "faces" if layout.faces_only else "masks", "families": layout.families}
        for name, layout in LAYOUTS.items()
    ]


def check_model(name: str) -> dict[str, Any]:
    """A row of CHECK_COLUMNS. An empty name is the model of the settings."""
    from inference.detector import Detector

    settings = load_settings()
    name = name or settings.model or "shipped"
    row: dict[str, Any] = dict.fromkeys(CHECK_COLUMNS) | {"model": name}
    try:
        detector = Detector(name, settings.device, 1)
        row |= _described(detector) | _tried(detector, name)
    except InferenceError as error:
        row["problem"] = str(error)
    return row | {"ok": not row["problem"]}


def _described(detector: "Detector") -> dict[str, Any]:
    return {
        "hash": detector.model_hash[:SHORT_HASH],
        "layout": detector.model.layout,
        "input_px": detector.input_size,
        "mb": detector.model_bytes / 1e6,
        "second_stage": detector.model.second is not None,
        "tta": detector.model.tta,
        "device": detector.device,
    }


def _tried(detector: "Detector", name: str) -> dict[str, Any]:
    """Shapes cannot show a wrong normalisation or swapped classes; known faces mostly do."""
    from inference.portraits import try_on_portraits

    faces, found, masked, false = try_on_portraits(detector)
    problem = None
    if 2 * found < faces or false > faces:
        problem = f"{name} found {found} of {faces} plain faces, and {false} false ones: check its manifest"
    elif 2 * masked > found:
        problem = f"{name} saw a mask on {masked} of {found} bare faces: check the order of `classes`"
    return {"faces": faces, "found": found, "false": false, "problem": problem}


def pack_model(name: str, file: Path) -> str:
    """Returns the hash, which is that of the model named."""
    from inference.detector import Detector

    if file.suffix.lower() in (".yaml", ".yml", ".json") or file.exists():
        raise InputError(f"{file} exists, or is named like a manifest: give a new file, such as model.maskwatch")
    model = resolve(name)
    Detector(model, "cpu", 1)
    file.write_bytes(model.data)
    return model.hash
