"""Faces in picture files and folders, with no database."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import cv2

from inference.detector import Detector
from inference.faces import AWAY, CORNERS, Face
from inference.formats import SUFFIXES, UNREAD_SUFFIXES, files_under
from inference.pictures import MAX_BYTES, Analysis, Picture, Unreadable
from maskwatch.errors import InputError
from scheduler.settings import load_settings

logger = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]

JSON_COLUMNS = ("file", "faces", "people")
WRITABLE_SUFFIXES = SUFFIXES - {".jfif"}
"""Other files' drawings get .jpg added, since OpenCV writes by the suffix."""

# Okabe and Ito's colours, which colour-blind readers can tell apart; grey is for candidates.
COLOURS = {
    "mask": (86, 180, 233),
    "no_mask": (213, 94, 0),
    "unsure": (240, 228, 66),
    AWAY: (204, 121, 167),
    None: (170, 170, 170),
}


def detect(
    *paths: PathLike,
    min_score: float | None = None,
    model: PathLike | None = None,
    device: Literal["auto", "cpu", "cuda"] | None = None,
) -> list[dict[str, Any]]:
    """The faces in files or folders, as `maskwatch detect --format json` lists them.

    >>> detect("street.jpg")
    [{'file': 'street.jpg', 'faces': [{'box': [...], 'label': 'mask', 'score': 0.81, 'counted_as': 'mask'}],
      'people': 3}]
    """
    files = find_pictures(paths)
    records = []
    detector = open_detector(model, device)
    for file, result in analyse_files(detector, files, min_score):
        if isinstance(result, Unreadable):
            logger.warning("%s: %s", file, result.reason)
        records.append(record(file, result, min_score, detector.rule.counts_people))
    return records


def open_detector(model: PathLike | None = None, device: Literal["auto", "cpu", "cuda"] | None = None) -> Detector:
    """A detector, with the settings standing in for whatever is not given."""
    settings = load_settings()
    return Detector(model or settings.model, device or settings.device, settings.threads)


def find_pictures(paths: Iterable[PathLike], drawings: Path | None = None) -> list[Path]:
    """Each named file, and the pictures anywhere under each named folder, hidden ones and `drawings` aside."""
    files: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path} does not exist")
        if not path.is_dir():
            files.append(path)
            continue
        found = files_under(path, SUFFIXES | UNREAD_SUFFIXES)
        if drawings and path.resolve() in drawings.resolve().parents:
            drawn = path / drawings.resolve().relative_to(path.resolve())
            found = [file for file in found if not file.is_relative_to(drawn)]
        if not found:
            raise InputError(f"{path} holds no pictures ({', '.join(sorted(SUFFIXES))})")
        files += found
    return list(dict.fromkeys(files))


def analyse_files(
    detector: Detector, files: Sequence[Path], min_score: float | None = None
) -> Iterator[tuple[Path, Analysis | Unreadable]]:
    """Each file with what is counted in it, and with the candidates that score at least `min_score`."""
    if min_score is not None and not 0 <= min_score <= 1:
        raise InputError(f"the minimum score must be from 0 to 1, not {min_score}")
    failures: dict[Path, Unreadable] = {}

    def read(file: Path) -> Picture:
        try:
            with file.open("rb") as stream:
                return Picture(stream.read() if file.stat().st_size <= MAX_BYTES else stream.read(MAX_BYTES + 1))
        except OSError as error:
            failures[file] = Unreadable(error.strerror or str(error))
            return Picture(b"")

    for file, result in zip(files, detector.analyse(map(read, files), min_score), strict=True):
        yield file, failures.get(file, result)


def record(file: Path, result: Analysis | Unreadable, min_score: float | None, counts_people: bool) -> dict[str, Any]:
    """An unreadable file has null for its faces, so that nobody takes it for an empty street.

    `people` is every counted head, whichever way it faces and whatever `min_score` hides.
    """
    if isinstance(result, Unreadable):
        return {"file": str(file), "faces": None, "people": None}
    faces = [rounded(face) for face in _scoring(result.faces, min_score) if face.label != AWAY]
    people = sum(face.counted_as is not None for face in result.faces) if counts_people else None
    return {"file": str(file), "faces": faces, "people": people}


def _scoring(faces: Iterable[Face], min_score: float | None) -> list[Face]:
    return [face for face in faces if face.score >= (min_score or 0)]


def rounded(face: Face) -> dict[str, Any]:
    return {
        "box": [round(edge, 2) for edge in face.box],
        "label": face.label,
        "score": round(face.score, 4),
        "counted_as": face.counted_as,
    }


def face_rows(records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """One flat row a face."""
    for found in records:
        for face in found["faces"] or ():
            edges = dict(zip(CORNERS, face["box"], strict=True))
            yield {"file": found["file"], **edges, **{name: value for name, value in face.items() if name != "box"}}


def drawing_paths(files: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Where each file's drawing goes. The files' own folders are kept, so that equal names do not collide."""
    if folder.is_file():
        raise InputError(f"drawings go into a folder, but {folder} is a file")
    absolute = [Path(os.path.normpath(file.absolute())) for file in files]
    root = os.path.commonpath([file.parent for file in absolute])
    targets = {}
    for file, whole in zip(files, absolute, strict=True):
        target = folder / whole.relative_to(root)
        targets[file] = target if target.suffix.lower() in WRITABLE_SUFFIXES else target.with_name(f"{target.name}.jpg")
    if {target.resolve() for target in targets.values()} & {file.resolve() for file in files}:
        raise InputError(f"drawing into {folder} would overwrite the pictures themselves; choose another folder")
    return targets


def draw(analysis: Analysis, target: Path, min_score: float | None) -> None:
    """Saves the picture with a box around each face or head, coloured by what it counts as."""
    canvas = analysis.pixels.copy()
    for face in _scoring(analysis.faces, min_score):
        x1, y1, x2, y2 = map(round, face.box)
        colour = COLOURS[face.counted_as]
        cv2.rectangle(canvas, (x1 - 1, y1 - 1), (x2, y2), colour, max(1, min((x2 - x1) // 20, 4)))
        if x2 - x1 >= 40:  # On smaller faces the words would hide the neighbours.
            text = f"{face.counted_as or face.label} {face.score:.2f}"
            cv2.putText(canvas, text, (x1, max(y1 - 6, 12)), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(cv2.imencode(target.suffix, cv2.cvtColor(canvas, cv2.COLOR_RGB2BGR))[1].tobytes())
