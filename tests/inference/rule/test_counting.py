import json
from dataclasses import asdict, replace

import pytest

from inference.rule import Rule
from inference.rule.claims import FairRange
from tests.inference.releases.cases import RULES
from tests.inference.tiny import one_detection

RULE = Rule(
    thresholds={"mask": 0.4, "no_mask": 0.5, "unsure": 0.45},
    certainty={"mask": 0.65, "no_mask": 0.8, "unsure": 0},
    ambiguous_from=0.6,
)


@pytest.mark.parametrize(
    ("width", "face", "chances", "label", "counted_as"),
    [
        (20, 0.45, (1, 0, 0), "mask", "mask"),
        (20, 0.45, (0, 1, 0), "no_mask", None),
        (5, 0.9, (1, 0, 0), "mask", "unsure"),
        (20, 0.9, (0.3, 0.7, 0), "no_mask", "unsure"),
        (20, 0.7, (0.45, 0.55, 0), "no_mask", "unsure"),
        (20, 0.5, (0.45, 0.55, 0), "no_mask", None),
        (20, 0.9, (0.1, 0, 0.9), "unsure", "unsure"),
    ],
)
def test_a_face_keeps_its_label_and_gets_a_count(width, face, chances, label, counted_as):
    detections = one_detection((0, 0, width, 20), face, chances)
    assert [(found.label, found.counted_as) for found in RULE.faces(detections, 0.05)] == [(label, counted_as)]
    assert len(RULE.faces(detections, None)) == (counted_as is not None)


def test_a_rule_survives_its_file():
    assert Rule.from_json(RULE.to_json()) == RULE


def test_a_rules_fields_are_those_of_the_stored_json():
    assert json.loads(json.dumps(asdict(Rule(**RULES["0.2.0"])))).items() >= RULES["0.2.0"].items()


def test_a_file_that_makes_no_claim_gets_cautious_ones():
    rule = Rule(**RULES["0.2.0"])
    assert (rule.counts_people, rule.fair_range) == (False, FairRange(20, None))


@pytest.mark.parametrize(
    ("side", "score"), [(20, 0.4), (32, 0.4), (32 * 2**0.5, 0.8 * 0.5**0.5), (64, 0.8), (900, 0.8)]
)
def test_an_unclear_class_does_not_lower_a_close_ups_score(side, score):
    detections = one_detection((0, 0, side, side), 0.8, (0.5, 0.3, 0.2))
    assert replace(RULE, close_up_extent=32).faces(detections, 0.05)[0].score == pytest.approx(score)
    assert RULE.faces(detections, 0.05)[0].score == pytest.approx(0.4)


@pytest.mark.parametrize(
    "fields", [{"close_up_extent": 0}, {"odds_by_colour": [[0, 0]]}, {"odds_by_brightness": [[1]]}]
)
def test_a_rule_that_cannot_be_applied_is_refused(fields):
    with pytest.raises(ValueError, match="over 0"):
        Rule(**fields)
