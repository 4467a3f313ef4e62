"""Which model a study counts with."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from inference.model import SHIPPED, model_hash
from scheduler.errors import SettingsError
from scheduler.settings import Settings
from scheduler.study import Study
from storage import models
from storage.database import Connection, Lock, lock

if TYPE_CHECKING:
    from inference.detector import Detector

log = logging.getLogger(__name__)


def pin_model(study: Study) -> int:
    """The id of the counting model. A new study takes the configured one, and keeps it until its user switches."""
    chosen = study.settings.model
    with study.database.read() as connection:
        counting, known = models.counting_model(connection), {model.hash for model in models.every(connection)}
        in_use = models.is_in_use(connection)
    if counting and (chosen is None or counting.hash == (digest := model_hash(_read(chosen)))):
        return int(counting.id)
    if counting and in_use:
        how = f"this study counts with {counting.name} ({counting.hash[:12]}), not with MASKWATCH_MODEL"
        if digest not in known:
            raise SettingsError(f"{how}: unset it, or switch with `maskwatch reanalyse --model {chosen} --switch`")
        log.warning(how)
        return int(counting.id)
    if chosen:
        load(study.settings, chosen, device="cpu")  # a wrong file must not become the study's model
    with study.database.write() as connection:
        lock(connection, Lock.MODELS)
        if not chosen and (counting := models.counting_model(connection)):  # another process was quicker
            return int(counting.id)
        model_id = register(connection, chosen or SHIPPED)
        models.count_with(connection, model_id)
    return model_id


def register(connection: Connection, path: Path) -> int:
    lock(connection, Lock.MODELS)
    file = _read(path)
    return models.register(connection, model_hash(file), path.name, file)


def study_detector(study: Study, model_id: int | None = None) -> "Detector":
    """One of the study's models, from the study's own copy; by default the counting one."""
    model_id = model_id or pin_model(study)
    with study.database.read() as connection, TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        path.write_bytes(models.model_file(connection, model_id))
        return load(study.settings, path)


def load(settings: Settings, path: Path, device: str | None = None) -> "Detector":
    from inference.detector import Detector

    return Detector(path, "cpu" if device == "cpu" else settings.device, settings.threads)


def finish_switch(study: Study) -> None:
    """A model that is taking over counts only once it has analysed the history, so no trend ever mixes two."""
    with study.database.read() as connection:
        if not models.caught_up(connection):
            return
    with study.database.write() as connection:
        lock(connection, Lock.MODELS)
        if model := models.caught_up(connection):
            models.count_with(connection, model.id)
            log.info("The study now counts with %s (%s)", model.name, model.hash[:12])


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise SettingsError(f"cannot read the model {path}: {error.strerror}") from None
