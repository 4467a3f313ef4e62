"""Range checks that the parts of a rule share."""

MAX_SIZE = 4096


def check_fractions(*values: float) -> None:
    if not all(0 <= value <= 1 for value in values):
        raise ValueError("scores, probabilities and IoU go from 0 to 1")


def check_sizes(*values: float) -> None:
    if not all(0 <= value <= MAX_SIZE for value in values):
        raise ValueError(f"sizes go from 0 to {MAX_SIZE}")
