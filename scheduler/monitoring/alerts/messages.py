"""The wording of alerts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import accumulate

from collector.address import redact
from scheduler.monitoring.alerts.troubles import Recovery, Trouble
from scheduler.monitoring.remedies import for_camera
from storage.alerts import Message

MOST_DESCRIBED = 10  # Among more cameras with the same trouble, only the first is described, and the rest are named.
LONGEST_LIST = 6_000  # characters


def compose(troubles: Sequence[Trouble], recoveries: Sequence[Recovery], study: str, now: datetime) -> Message:
    """A paragraph for each kind of trouble or recovery. The first one gives the title."""
    groups: dict[tuple[str, str | None], list[Trouble | Recovery]] = defaultdict(list)
    for trouble in troubles:
        groups[trouble.what, trouble.remedy].append(trouble)
    for recovery in recoveries:
        groups[recovery.what, None].append(recovery)
    first, *others = (_headline(group) for group in groups.values())
    paragraphs = ["\n".join(map(redact, _paragraph(group))) for group in groups.values()]
    title = f"maskwatch: {redact(first)}" + (f", and {len(others)} more" if others else "")
    return Message(title, "\n\n".join([*paragraphs, f"{_moment(now)}, {study}"]), good_news=not troubles)


def _headline(group: Sequence[Trouble | Recovery]) -> str:
    if group[1:]:
        return f"each of {len(group):,} cameras {group[0].what}"
    return f"{group[0].camera} {group[0].what}" if group[0].camera else group[0].what


def _paragraph(group: Sequence[Trouble | Recovery]) -> Iterator[str]:
    """The remedy comes before a list of cameras, since some services cut a long message short."""
    first, headline = group[0], _headline(group)
    opening = headline if first.camera and not group[1:] else headline[0].upper() + headline[1:]
    troubles = [each for each in group if isinstance(each, Trouble)]
    if not troubles:
        yield f"{opening}: {_names(group)}." if group[1:] else f"{opening}."
    elif not group[1:]:
        yield f"{opening}, {_since_and_why(troubles[0])}"
        yield f"What to do: {for_camera(troubles[0].remedy, first.camera or '')}"
    else:
        described = len(troubles) if len(troubles) <= MOST_DESCRIBED else 1
        yield f"{opening}."
        yield f"What to do: {troubles[0].remedy}"
        yield from (f"- {trouble.camera}, {_since_and_why(trouble)}" for trouble in troubles[:described])
        if troubles[described:]:
            yield f"- {_names(troubles[described:])}."


def _since_and_why(trouble: Trouble) -> str:
    since = f"since {_moment(trouble.since)}" if trouble.since else "now"
    return f"{since}: {trouble.detail}" if trouble.detail else f"{since}."


def _names(group: Sequence[Trouble | Recovery]) -> str:
    names = [str(each.camera) for each in group]
    fitting = sum(length <= LONGEST_LIST for length in accumulate(len(name) + 2 for name in names))
    return ", ".join(names[:fitting]) + (f" and {len(names) - fitting:,} more" if names[fitting:] else "")


def _moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M} UTC"
