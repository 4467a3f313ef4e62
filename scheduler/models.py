"""Which model a study counts with, and the switch to another."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from inference.models.resolver import ModelFile, ModelName, resolve
from inference.models.shipped import SHIPPED
from scheduler.errors import SettingsError
from scheduler.study import Study
from storage import backlog, models
from storage.database import Lock, lock
from storage.models import Abilities

if TYPE_CHECKING:
    from inference.detector import Detector

log = logging.getLogger(__name__)


def pin_model(study: Study) -> int:
    """The id of the counting model. A new study takes the configured one, and keeps it until its user switches."""
    chosen = resolve(study.settings.model) if study.settings.model else None
    with study.database.read() as connection:
        counting, known = models.counting_model(connection), {model.hash for model in models.every(connection)}
        in_use = models.is_in_use(connection)
    if counting and (chosen is None or counting.hash == chosen.hash):
        return counting.id
    if counting and chosen and in_use:
        how = f"this study counts with {counting.name} ({counting.hash[:12]}), not with MASKWATCH_MODEL"
        if chosen.hash not in known:
            switch = f"maskwatch reanalyse --model {study.settings.model} --switch"
            raise SettingsError(f"{how} ({chosen.hash[:12]}): unset it, or switch with `{switch}`")
        log.warning(how)
        return counting.id
    if chosen:
        check(chosen)
    abilities = _abilities(file := chosen or resolve(SHIPPED))
    with study.database.write() as connection:
        lock(connection, Lock.MODELS)
        if not chosen and (counting := models.counting_model(connection)):  # another process was quicker
            return counting.id
        model_id = models.register(connection, file.hash, file.name, file.data, abilities)
        models.count_with(connection, model_id)
    return model_id


def check(file: ModelFile) -> None:
    """A wrong file must not become a study's model."""
    from inference.detector import Detector

    if not Detector(file, "cpu", 1).model.tells_masks:
        raise SettingsError(f"{file.name} finds faces but cannot tell masks: give it a second stage")


def _abilities(file: ModelFile) -> Abilities:
    from inference.models.loading import load_model

    rule = load_model(file.data).rule
    return Abilities(rule.counts_people, rule.fair_range.good_light, rule.fair_range.poor_light)


def study_detector(study: Study, model_id: int | None = None) -> "Detector":
    """One of the study's models, from the study's own copy; by default the counting one."""
    from inference.detector import Detector

    model_id = model_id or pin_model(study)
    with study.database.read() as connection:
        file = ModelFile("stored in the study", models.model_file(connection, model_id))
    return Detector(file, study.settings.device, study.settings.threads)


def add_model(study: Study, model: ModelName | None) -> int:
    """The id of this model, or else of the counting one."""
    if model is None:
        return pin_model(study)
    check(file := resolve(model))
    pin_model(study)
    abilities = _abilities(file)
    with study.database.write() as connection:
        lock(connection, Lock.MODELS)
        return models.register(connection, file.hash, file.name, file.data, abilities)


def queue_again(study: Study, model_id: int, camera_ids: Sequence[int], *, switch: bool) -> None:
    """Queue the stored frames that this model has not analysed.

    A switch is one transaction, or the model would be found to have caught up before its frames were queued.
    """
    for some in [camera_ids] if switch else [[camera_id] for camera_id in camera_ids]:
        with study.database.write() as connection:
            if switch:
                lock(connection, Lock.MODELS)
                models.start_taking_over(connection, model_id)
            for camera_id in some:
                backlog.add_unanalysed(connection, model_id, camera_id)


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
