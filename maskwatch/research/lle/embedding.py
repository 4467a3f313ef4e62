"""Non-negative least squares over the atoms, for a whole batch, as ONNX operators.

SciPy's active-set method branches on every descriptor, so no graph can hold it. Douglas-Rachford splitting (ADMM)
reaches the same minimum with two products of matrices a step. The number of steps is fixed, so that a face's embedding
does not depend on which others share its batch.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter
from typing import Self

import numpy as np
from onnx import TensorProto, parser
from scipy.optimize import nnls

from inference.runtime.sessions import open_session
from maskwatch.research.lle.dictionary import Vectors
from maskwatch.research.training.builder import Graph

logger = logging.getLogger(__name__)

FIRST_PENALTY = 0.25
STEPS = (50, 100, 150, 200, 300, 400, 600, 1000)
RELAXATION = 0.95
"""Under 1, the steps converge even where the atoms are not independent."""
TOLERANCE = 1e-3
CHUNK_SIZE = 256


@dataclass(frozen=True)
class Embedding:
    atoms: Vectors
    penalty: float
    """ADMM's rho. It sets how fast the steps converge, not where to."""
    steps: int

    @classmethod
    def checked(cls, atoms: Vectors, descriptors: Vectors) -> tuple[Self, float]:
        """The quickest that rebuilds these descriptors as SciPy's solution does, and the widest distance between them.

        The rebuilt descriptors are compared because they are unique, which the weights of dependent atoms are not.
        """
        exact = np.array([nnls(atoms.T, descriptor)[0] for descriptor in descriptors])

        def distance(embedding: Self) -> float:
            return float(np.linalg.norm((embedding(descriptors) - exact) @ atoms, axis=1).max())

        penalty = FIRST_PENALTY
        for steps in STEPS:
            nearby = [cls(atoms, penalty * factor, steps) for factor in (0.25, 1, 4)]
            reached, best = min(((distance(each), each) for each in nearby), key=itemgetter(0))
            if reached <= TOLERANCE:
                break
            penalty = best.penalty
        else:
            logger.warning("After %d steps the embedding is still up to %.1e from SciPy's.", steps, reached)
        return best, reached

    def write(self, graph: Graph, descriptors: str) -> str:
        """The positive part of the state is the weights; its negative part belongs to the atoms that are held at 0."""
        op, atoms = graph.op, self.atoms.astype(np.float64)
        # Solved in the descriptors' few dimensions, so that a step's cost grows with the atoms and not their square.
        ridge = np.linalg.solve(atoms.T @ atoms + self.penalty * np.eye(atoms.shape[1]), atoms.T)
        decoder, encoder = graph.constant(atoms), graph.constant(2 * RELAXATION * ridge)
        step = parser.parse_graph(f"""
            step (int64 number, bool going, float[rows, atoms] state) => (bool still, float[rows, atoms] next) {{
                reflected = Abs(state)
                residual = Gemm<alpha = -1.0>(reflected, {decoder}, {descriptors})
                relaxed = LeakyRelu<alpha = {1 - 2 * RELAXATION}>(state)  # that share of |state|, the rest of state
                next = Gemm(residual, {encoder}, relaxed)
                still = Identity(going)
            }}""")
        first = op("MatMul", descriptors, encoder)
        return op("Relu", op("Loop", graph.constant(self.steps - 1, np.int64), "", first, body=step))

    def __call__(self, descriptors: Vectors, advance: Callable[[int], None] = lambda _: None) -> Vectors:
        graph, (count, length) = Graph(), self.atoms.shape
        model = graph.model("descriptors", ["rows", length], self.write(graph, "descriptors"), "weights", count)
        model.graph.input[0].type.tensor_type.elem_type = TensorProto.FLOAT
        session = open_session(model.SerializeToString())
        weights = np.empty((len(descriptors), count), np.float32)
        for start in range(0, len(descriptors), CHUNK_SIZE):
            batch = descriptors[start : start + CHUNK_SIZE]
            weights[start : start + CHUNK_SIZE] = session.run(None, {"descriptors": batch})[0]
            advance(len(batch))
        return weights
