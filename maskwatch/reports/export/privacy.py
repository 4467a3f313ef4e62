"""Keeps cameras' addresses and secrets out of the text that is published."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from collector.address import secrets_in
from storage.cameras import Camera

REMOVED = "[removed]"
_ADDRESS = re.compile(
    r"\b[a-z][a-z0-9+]{1,15}://\S+|\bwww\.\S+|(?<![\d.])\d{1,3}(\.\d{1,3}){3}(?!\d)\S*", re.IGNORECASE
)


class Privacy:
    """A name that was generated from an address holds its host, and a user may paste an address into any text."""

    def __init__(self, cameras: Sequence[Camera]) -> None:
        self._private = {camera.id: _private_words(camera) for camera in cameras}
        taken = {camera.name for camera in cameras}
        self.names: dict[int, str] = {}
        for camera in cameras:
            name = camera.name
            if self.text(camera.id, name) != name:
                name = f"camera-{camera.id}"
                while name in taken:
                    name += "x"
            self.names[camera.id] = name
        self.renamed = sum(self.names[camera.id] != camera.name for camera in cameras)

    def text(self, camera_id: int, text: str | None) -> str | None:
        """Text about this camera, without any address, or its own host or secrets."""
        if text is None:
            return None
        text = _ADDRESS.sub(REMOVED, text)
        for word in self._private[camera_id]:
            if word.lower() in text.lower():
                text = re.sub(rf"\S*{re.escape(word)}\S*", REMOVED, text, flags=re.IGNORECASE)
        return text

    @staticmethod
    def model_name(name: str) -> str:
        """Without the folder or the address that the model was loaded from."""
        return re.split(r"[/\\]", name.partition("?")[0])[-1]


def _private_words(camera: Camera) -> list[str]:
    """The address and the headers may be invalid, since SQL can write them."""
    headers, host = {}, ""
    with suppress(ValueError, AttributeError):
        headers = {str(name): str(value) for name, value in json.loads(camera.headers or "{}").items()}
    with suppress(ValueError):
        host = (urlsplit(camera.url or "").hostname or "").removeprefix("www.")
    # A host with neither a dot nor a colon is known only on its own network, and may be an ordinary word.
    return [*secrets_in(camera.url or "", headers), *([host] if re.search("[.:]", host) else [])]
