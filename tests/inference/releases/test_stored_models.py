import json

import pytest

from tests.inference.releases.cases import CASES, MODELS, RECORD, faces_found


@pytest.mark.parametrize(("kind", "release"), CASES)
def test_a_stored_model_counts_as_it_did(kind, release):
    if (model := MODELS[kind](release)) is None:
        pytest.skip("the released weights are only in the repository's history")
    recorded = json.loads(RECORD.read_text())[f"{kind} {release}"]
    assert faces_found(model, kind) == [pytest.approx(face, abs=0.003) for face in recorded]
