"""Margins of error for estimates from a daily series whose errors last for days.

Weather, a holiday or a news story moves a whole region for several days, so days are not independent. The errors are
modelled as independent daily noise plus shocks that fade or end. A few weeks say little about how long shocks last,
and plugging in the best guess gives intervals that are far too narrow. So the margin is averaged over every plausible
model, each weighted by its restricted likelihood (REML).
"""

import numpy as np

from estimation.fixed_effects import Floats

# Every combination of a kind of shock and a share is taken to be equally likely before the data are seen.
FADING = (0.3, 0.55, 0.7, 0.8, 0.87, 0.92, 0.96)  # a shock's correlation from one day to the next
ENDING = (3, 5, 8)  # a shock's length in days
SHOCK_SHARES = np.array([0.0, 0.15, 0.4, 0.65, 0.85, 0.97])  # of the variance
LEAST_SQUARES = 1e-18


class SerialErrors:
    """The error models for a series on these days. Only the ratios of `variances`, the days' own, are used."""

    def __init__(self, days: Floats, variances: Floats) -> None:
        lags = np.abs(days[:, None] - days)
        shocks = np.array([each**lags for each in FADING] + [np.maximum(1 - lags / each, 0) for each in ENDING])
        self._scales = np.sqrt(variances / np.median(variances))
        # In the eigenvectors of a kind of shock, the errors are independent whatever the shocks' share.
        sizes, self._vectors = np.linalg.eigh(shocks / np.outer(self._scales, self._scales))
        self._variances = SHOCK_SHARES[:, None] * sizes[:, None] + 1 - SHOCK_SHARES[:, None]

    def margin(self, values: Floats, design: Floats, weights: Floats) -> float:
        """Half the width of the 95% interval of `weights @ values`.

        `design` has one column for each part of the series that is not error.
        """
        freedom = len(values) - design.shape[1]
        rotated = self._vectors.swapaxes(1, 2) @ (np.column_stack([design, values]) / self._scales[:, None])
        whitened = rotated[:, None] / np.sqrt(self._variances)[..., None]
        # The last entry on this diagonal is the root of the residual sum of squares.
        diagonal = np.abs(np.diagonal(np.linalg.qr(whitened, mode="r"), axis1=2, axis2=3))
        squares = np.maximum(diagonal[..., -1] ** 2, LEAST_SQUARES)
        determinants = np.log(self._variances).sum(axis=2) + 2 * np.log(diagonal[..., :-1]).sum(axis=2)
        likelihoods = -(determinants + freedom * np.log(squares)) / 2
        chances = np.exp(likelihoods - likelihoods.max())
        loadings = (weights * self._scales) @ self._vectors
        errors = np.sqrt(squares / freedom * (self._variances * loadings[:, None] ** 2).sum(axis=2))
        return _mixture_quantile(chances.ravel() / chances.sum(), errors.ravel(), freedom)


def _mixture_quantile(chances: Floats, scales: Floats, freedom: int) -> float:
    """The 97.5% point of a mixture of scaled Student's distributions."""
    from scipy.special import stdtr  # Trends import this module too, and SciPy would add a quarter to their start.

    margins = np.geomspace(scales.min(), 4 * scales.max(), 60)
    return float(np.interp(0.975, stdtr(freedom, margins[:, None] / scales) @ chances, margins))
