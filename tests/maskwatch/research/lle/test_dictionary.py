import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as effort
from hypothesis import strategies as st
from scipy.optimize import nnls

from maskwatch.research.lle import dictionary
from maskwatch.research.lle.dictionary import build_dictionary, costs, errors


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def around(centre, count, rng, spread=0.3):
    return unit(centre + spread * rng.normal(size=(count, len(centre))))


@given(st.integers(0, 1000))
@effort(max_examples=10)
def test_a_cost_is_the_error_of_one_atom_on_one_pool_less_that_on_the_other(seed):
    rng = np.random.default_rng(seed)
    atoms, wanted, unwanted = (unit(rng.normal(size=(count, 5))) for count in (4, 6, 3))

    def summed(atom, pool):
        return sum(nnls(atom[:, None], descriptor)[1] ** 2 for descriptor in pool)

    expected = [summed(atom, wanted) - summed(atom, unwanted) for atom in atoms]
    assert costs(atoms, wanted, unwanted) == pytest.approx(expected, abs=1e-4)


def test_atoms_are_the_cheapest_that_are_somebodys_nearest():
    rng, axes = np.random.default_rng(0), np.eye(8)
    wanted, unwanted = around(axes[0], 60, rng), around(axes[1], 60, rng)
    candidates = rng.permutation(np.vstack([around(axes[0], 700, rng), around(axes[1], 700, rng)]))
    found = build_dictionary(candidates, wanted, unwanted)

    considered = np.sort(costs(candidates, wanted, unwanted))[100 * len(found.gaps) - 1]
    assert costs(found.atoms, wanted, unwanted).max() <= considered + 1e-4
    assert set(errors(np.vstack([wanted, unwanted]), found.atoms).argmin(1)) == set(range(len(found.atoms)))
    gap = errors(wanted, found.atoms).min(1).mean() - errors(unwanted, found.atoms).min(1).mean()
    assert found.gaps[-1] == pytest.approx(gap, abs=1e-5)
    assert build_dictionary(candidates, unwanted, wanted).atoms.mean(0).argmax() == 1


def test_a_round_that_does_not_lower_the_gap_is_undone_and_is_the_last(monkeypatch):
    monkeypatch.setattr(dictionary, "ATOMS_PER_ROUND", 1)
    axes = np.eye(4, dtype=np.float32)
    wanted, unwanted = axes[[0, 0, 0, 1]], axes[[3, 3, 3, 3]]
    # The second cheapest adds nothing, so the third, which would have, is never tried.
    found = build_dictionary(axes[[1, 0, 0]], wanted, unwanted)
    assert (found.atoms.tolist(), found.gaps) == ([axes[0].tolist()], [-0.75])
    assert build_dictionary(axes[[1, 0, 3]], wanted, unwanted).gaps == [-0.75, -1]


def test_there_are_at_most_fifty_rounds(monkeypatch):
    monkeypatch.setattr(dictionary, "ATOMS_PER_ROUND", 2)
    axes = np.eye(121, dtype=np.float32)
    found = build_dictionary(axes[:120], axes[:120], axes[120:])
    assert (len(found.gaps), len(found.atoms)) == (50, 100)
