"""A JSON feed that names the current picture of one camera, or of many.

The address's fragment, which is never sent, picks one: `#camera_id=7` asks for a field with that value beside or above
the picture's address, and `#image` for a key on the way to it. Terms are joined with `&`.
"""

import json
import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from collector import limits
from collector.attempt import Attempt, Link
from collector.decoding.images import DECODERS
from collector.errors import FetchError
from collector.http.body import Body
from collector.http.client import join
from collector.outcome import Outcome
from collector.sources.embeds import DECORATION, MEDIA_ADDRESS

_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*["}]|\[\s*[\[{"\]])')
_ADDRESS = re.compile(r"(https?://|rtsps?://|/)\S", re.IGNORECASE)
_PICTURE_KEY = re.compile(r"im(a?g|age)|pic|photo|snap|stream|jpe?g|still", re.IGNORECASE)
_IDENTIFYING_KEY = re.compile(r"id$|name|code|title|key", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """An address in a feed, with the keys that lead to it and the fields around it, nearest first."""

    address: str
    keys: tuple[str, ...]
    fields: ChainMap[str, str]

    def satisfies(self, term: str) -> bool:
        name, equals, value = (unquote(part) for part in term.partition("="))
        return self.fields.get(name) == value if equals else name in self.keys


def matches(body: Body) -> bool:
    return bool(_START.match(body.peek(64)))


def picture_link(attempt: Attempt, body: Body, link: Link) -> Link:
    parts = urlsplit(link.url)
    # A feed in a page's frame is an advert's data, and one at a picture's address is an error message.
    if link.uncertain or MEDIA_ADDRESS.search(parts.path):
        raise FetchError(Outcome.NO_PICTURE, "the server sends JSON in place of a picture")
    attempt.note_source("feed")
    data = body.read(limits.FEED_BYTES, "feed")
    with attempt.deadline.slot(DECODERS, "decoding"):
        return Link(join(body.url, pick(data, parts.fragment)), link.headers)


def pick(data: bytes, fragment: str) -> str:
    """The one address that the fragment's terms select. Where several remain, any of them could be another camera."""
    terms = [term for term in fragment.split("&") if term]
    try:
        # Numbers stay text, so that they are compared as the feed spells them.
        document = json.loads(data.decode("utf-8-sig", errors="replace"), parse_int=str, parse_float=str, strict=False)
        entries = list(_entries(document, (), ChainMap()))
    except (ValueError, RecursionError):
        raise FetchError(Outcome.CORRUPT, "the feed is not valid JSON") from None
    pictures = [entry for entry in entries if _is_picture(entry) or (entry.keys and entry.keys[-1] in terms)]
    if not pictures and not terms:
        raise FetchError(Outcome.NO_PICTURE, "the server sends JSON that names no picture or stream")
    chosen = [entry for entry in pictures if all(map(entry.satisfies, terms))]
    if not chosen:
        raise FetchError(Outcome.OFFLINE, "the feed lists no picture that fits the part of the address after #")
    # A thumbnail or an icon loses only to a picture of the same record, since another record is another camera.
    plain = [entry for entry in chosen if not DECORATION.search(entry.keys[-1])]
    if plain and all(_same_record(entry, plain[0]) for entry in chosen):
        chosen = plain
    if (count := len({entry.address for entry in chosen})) > 1:
        example = ("&" if terms else "#") + _distinguishing_term(chosen)
        raise FetchError(
            Outcome.NO_PICTURE, f"the feed names {count} pictures: pick one by ending the address with, say, {example}"
        )
    return chosen[0].address


def _entries(node: Any, keys: tuple[str, ...], fields: ChainMap[str, str]) -> Iterator[Entry]:
    if isinstance(node, str):
        if _ADDRESS.match(node) or MEDIA_ADDRESS.search(node):
            yield Entry(node, keys, fields)
    elif isinstance(node, dict | list):
        if isinstance(node, dict):
            fields = fields.new_child(_fields_of(node))
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _entries(child, (*keys, str(key)), fields)


def _fields_of(record: dict[str, Any]) -> dict[str, str]:
    """A record's plain values. Those of an inner record, such as `location`, are named like `location.road`."""
    fields: dict[str, str] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            fields |= {f"{name}.{key}": inner for key, inner in value.items() if isinstance(inner, str)}
        elif isinstance(value, str | bool):
            fields[name] = value if isinstance(value, str) else json.dumps(value)
    return fields


def _is_picture(entry: Entry) -> bool:
    return bool(MEDIA_ADDRESS.search(entry.address) or _PICTURE_KEY.search(entry.keys[-1]))


def _same_record(one: Entry, other: Entry) -> bool:
    return one.keys[:-1] == other.keys[:-1]


def _distinguishing_term(entries: list[Entry]) -> str:
    """A term that picks the first entry from the others, for an error message. It never quotes an address."""
    first = entries[0]
    others = [entry for entry in entries if entry.address != first.address]
    names = sorted(first.fields.maps[0]) + sorted(first.fields)
    named = [f"{quote(name)}={quote(first.fields[name])}" for name in names if _IDENTIFYING_KEY.search(name)]
    terms = [term for term in named if len(term) < 60] + [quote(key) for key in reversed(first.keys)]
    return min(terms[:50], key=lambda term: sum(entry.satisfies(term) for entry in others))
