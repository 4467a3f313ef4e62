import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as effort
from hypothesis import strategies as st
from scipy.optimize import nnls

pytest.importorskip("torch", reason="needs maskwatch[train]")

from maskwatch.research.lle import embedding as module
from maskwatch.research.lle.embedding import TOLERANCE, Embedding


def unit(count, length, rng, lift=0.0):
    vectors = rng.normal(lift, 1, (count, length))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@given(st.integers(0, 1000), st.integers(1, 24), st.sampled_from([0, 1]))
@effort(max_examples=12)
def test_the_weights_are_scipys(seed, count, lift):
    rng = np.random.default_rng(seed)
    atoms, descriptors = unit(count, 32, rng, lift), unit(20, 32, rng, lift)
    exact = np.array([nnls(atoms.T, descriptor)[0] for descriptor in descriptors])
    weights = Embedding(atoms, 0.3, 150)(descriptors)
    assert weights.min() >= 0
    assert weights == pytest.approx(exact, abs=1e-4)


def test_with_more_atoms_than_dimensions_and_a_repeated_one_the_minimum_is_scipys():
    rng = np.random.default_rng(0)
    atoms, descriptors = unit(100, 32, rng, 0.7)[[0, *range(100)]], unit(300, 32, rng, 0.7)
    embedding, distance = Embedding.checked(atoms, descriptors[:50])
    assert distance <= TOLERANCE
    left = np.linalg.norm(embedding(descriptors) @ atoms - descriptors, axis=1)
    assert left == pytest.approx([nnls(atoms.T, descriptor)[1] for descriptor in descriptors], abs=TOLERANCE)


def test_an_embedding_does_not_depend_on_its_batch():
    rng = np.random.default_rng(1)
    embedding, descriptors = Embedding(unit(40, 16, rng, 1), 1.0, 20), unit(9, 16, rng, 1)
    assert embedding(descriptors[4:5])[0] == pytest.approx(embedding(descriptors)[4], abs=1e-5)
    assert not embedding(np.zeros((1, 16), np.float32)).any()


def test_steps_that_fall_short_of_scipy_are_reported(monkeypatch, caplog):
    monkeypatch.setattr(module, "STEPS", (1, 2))
    rng = np.random.default_rng(2)
    assert Embedding.checked(unit(40, 16, rng, 1), unit(9, 16, rng, 1))[1] > TOLERANCE
    assert "from SciPy's" in caplog.text
