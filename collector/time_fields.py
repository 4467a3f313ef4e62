"""Date and time fields in an address, such as `https://town.example/{%Y/%m/%d}/{%H%M|every=10m}.jpg`."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from collector import limits
from collector.errors import AddressError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
# The seconds after which each directive gives another text, at the soonest.
_DIRECTIVES = dict.fromkeys("Yymdj", _UNITS["d"]) | {"H": _UNITS["h"], "M": _UNITS["m"], "S": 1, "s": 1}
_DIRECTIVE = re.compile(rf"%(-?)([{''.join(_DIRECTIVES)}])")
# Other text in braces, such as JSON in a query, has no directive or has other percent signs, and is sent as typed.
_FIELD = re.compile(rf"\{{(?P<format>[^{{}}|%]*(?:{_DIRECTIVE.pattern}[^{{}}|%]*)+)(?P<options>\|[^{{}}]*)?\}}")
_DURATION = re.compile(r"(every|delay)=([1-9]\d{0,4})([smhd])")
_AUTHORITY = re.compile(r"[^/]*//[^/?#]*")


def has_time_fields(url: str) -> bool:
    return bool(_FIELD.search(_split(url)[1]))


def expand(url: str, now: float, timezone: str = "UTC") -> list[str]:
    """The address for the present period, then those for the periods just before it.

    A picture is published some time after the moment in its name, so the present period's may not exist yet.
    """
    authority, rest = _split(url)
    fields = list(_FIELD.finditer(rest))
    if not fields:
        return [url]
    durations, in_utc = _options([option for field in fields for option in (field["options"] or "").split("|")])
    finest = min(_DIRECTIVES[letter] for field in fields for _, letter in _DIRECTIVE.findall(field["format"]))
    zone = UTC if in_utc else _zone(timezone)
    latest = instant = int(now) - durations.get("delay", 0)
    addresses: list[str] = []
    while len(addresses) < limits.PERIODS_TRIED and latest - instant <= limits.PERIOD_AGE_SECONDS:
        start = _period_start(datetime.fromtimestamp(instant, zone), durations.get("every", finest))
        addresses.append(authority + _fill(rest, start))
        instant = min(int(start.timestamp()), instant) - 1
    return list(dict.fromkeys(addresses))


def _split(url: str) -> tuple[str, str]:
    """Fields are read only after the host, since a password may hold anything."""
    end = authority.end() if (authority := _AUTHORITY.match(url)) else 0
    return url[:end], url[end:]


def _options(options: list[str]) -> tuple[dict[str, int], bool]:
    """The `every` and `delay` options in seconds, and whether `utc` is given. They hold for the whole address."""
    durations = {}
    for option in set(options) - {"", "utc"}:
        if not (match := _DURATION.fullmatch(option)) or match[1] in durations:
            raise AddressError("a time field takes each of these options once: |every=10m, |delay=90s and |utc")
        durations[match[1]] = int(match[2]) * _UNITS[match[3]]
    return durations, "utc" in options


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise AddressError("the time zone is not an IANA name such as Europe/Lisbon") from None


def _period_start(local: datetime, seconds: int) -> datetime:
    """Periods are counted from local midnight, on the wall clock."""
    since_midnight = local.hour * 3600 + local.minute * 60 + local.second
    # Subtraction drops `fold`, which tells the two passes through an hour apart when the clocks go back.
    return (local - timedelta(seconds=since_midnight % seconds)).replace(fold=local.fold)


def _fill(text: str, moment: datetime) -> str:
    def number(directive: re.Match[str]) -> str:
        # strftime has `%s` and the `%-d` form on some systems only.
        digits = str(int(moment.timestamp())) if directive[2] == "s" else moment.strftime(f"%{directive[2]}")
        return str(int(digits)) if directive[1] else digits

    return _FIELD.sub(lambda field: _DIRECTIVE.sub(number, field["format"]), text)
