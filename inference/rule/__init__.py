"""A model's rule: every setting that affects its counts. It travels in the model's file, so no upgrade can shift them.

A file stores the rule as one flat JSON object. A field that it leaves out takes its default, so no default may ever
change, and a new field's default must leave older models' counts as they were.
"""

import json
from dataclasses import asdict, dataclass
from typing import Self

from inference.detections import Detections
from inference.faces import Face
from inference.rule.claims import Claims
from inference.rule.counting import CountingRule
from inference.rule.legacy import BoxShapeRule, CloseUpRule, LightRule
from inference.rule.stages import SearchRule, SecondStageRule

PARTS = (CountingRule, SearchRule, SecondStageRule, BoxShapeRule, CloseUpRule, LightRule, Claims)


@dataclass(frozen=True)
class Rule(Claims, LightRule, CloseUpRule, BoxShapeRule, SecondStageRule, SearchRule, CountingRule):
    """All the parts together. It inherits them, so that its fields are exactly those of the stored JSON."""

    def __post_init__(self) -> None:
        for part in PARTS:
            part.__post_init__(self)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def faces(self, detections: Detections, min_score: float | None) -> list[Face]:
        return self.count(detections, self.face_scores(detections), min_score)
