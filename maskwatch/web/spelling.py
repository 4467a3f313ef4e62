"""How the pages spell rates, differences and periods."""

from datetime import date

from maskwatch.reports.query import Period

DASH, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"


def percent(share: float | None) -> str:
    return DASH if share is None else f"{share:.1%}"


def signed(change: float, decimals: int = 1) -> str:
    """A difference between two rates, in points."""
    rounded = round(100 * change, decimals)
    return f"{rounded:+.{decimals}f}".replace("-", MINUS) if rounded else f"{0:.{decimals}f}"


def period_name(start: date, by: Period = Period.day) -> str:
    if by is Period.hour:
        return f"{start.day} {start:%b %Y, %H:%M} UTC"
    return f"{start:%B %Y}" if by is Period.month else f"{'Week of ' * (by is Period.week)}{start.day} {start:%b %Y}"
