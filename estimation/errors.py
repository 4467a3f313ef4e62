"""Errors whose message is written for the user."""


class EstimationError(Exception):
    """Counts that cannot support the estimate asked for."""
