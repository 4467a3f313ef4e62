"""Which models there are, and whether one works."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inference.errors import InferenceError
from inference.models.resolver import ModelFile, resolve
from inference.models.sources import MANIFEST_SUFFIXES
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
        detector = Detector(file := resolve(name), settings.device, 1)
        row |= _describe(detector) | _run_on_known_faces(detector, file)
    except InferenceError as error:
        row["problem"] = str(error)
    return row | {"ok": not row["problem"]}


def _describe(detector: "Detector") -> dict[str, Any]:
    return {
        "hash": detector.model_hash[:SHORT_HASH],
        "layout": detector.model.layout,
        "input_px": detector.input_size,
        "mb": detector.model_bytes / 1e6,
        "second_stage": detector.model.second is not None,
        "tta": detector.model.tta,
        "device": detector.device,
    }


def _run_on_known_faces(detector: "Detector", file: ModelFile) -> dict[str, Any]:
    """A face is found by a counted box that is centred on it, and within a factor of two of its size."""
    import cv2
    import numpy as np

    from inference.models.known_faces import reference_picture
    from inference.models.packs import NATIVE_LAYOUT, Pack
    from inference.models.validation import validate_manifest
    from inference.pictures import Analysis, Picture

    picture = reference_picture()
    (analysis,) = detector.analyse([Picture(cv2.imencode(".png", picture.pixels[..., ::-1])[1].tobytes())])
    assert isinstance(analysis, Analysis)
    matched, sizes = picture.match(np.array([face.box for face in analysis.faces], np.float32).reshape(-1, 4))
    labels = [analysis.faces[place].label for place in matched[(sizes > 0.5) & (sizes < 2)]]
    faces, found, masked, false = (
        len(picture.faces),
        len(labels),
        labels.count("mask"),
        len(analysis.faces) - len(labels),
    )
    if detector.model.layout != NATIVE_LAYOUT and (problem := validate_manifest(Pack.from_bytes(file.data))):
        problem = f"{file.name}: {problem}"
    elif 2 * found < faces or false > faces:
        problem = f"{file.name} found {found} of {faces} plain faces, and {false} false ones: check its manifest"
    elif 2 * masked > found:
        problem = f"{file.name} saw a mask on {masked} of {found} bare faces: check the order of `classes`"
    else:
        problem = None
    return {"faces": faces, "found": found, "false": false, "problem": problem}


def pack_model(name: str, file: Path) -> str:
    """Returns the hash, which is that of the model named. A hash names one of the study's own."""
    from inference.detector import Detector

    if file.suffix.lower() in MANIFEST_SUFFIXES or file.exists():
        raise InputError(f"{file} exists, or is named like a manifest: give a new file, such as model.maskwatch")
    model = _stored_model(name) if re.fullmatch("[0-9a-f]{8,64}", name) and not Path(name).exists() else resolve(name)
    Detector(model, "cpu", 1)
    file.write_bytes(model.data)
    return model.hash[:SHORT_HASH]


def _stored_model(digest: str) -> ModelFile:
    """After an upgrade, the study may hold the only copy of the model that it counts with."""
    from maskwatch.reports.scope import find_model
    from scheduler.study import Study
    from storage import models

    with Study() as study, study.database.read() as connection:
        found = find_model(models.every(connection), digest)
        return ModelFile(found.name, models.model_file(connection, found.id))
