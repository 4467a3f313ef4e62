"""The Apprise addresses that alerts go to. An address is a secret, so nothing here shows any part of one."""

import logging
import re
import threading
from concurrent.futures import Future, wait
from urllib.parse import unquote

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType, OverflowMode
from apprise.utils.parse import parse_urls

from collector.address import HIDDEN
from scheduler.errors import SettingsError
from scheduler.settings import Settings
from storage.alerts import Message

LONGEST_SEND = 20  # seconds
MOST_ADDRESSES = 20


class Channel:
    def __init__(self, number: int, url: str) -> None:
        """`number` is the address's place in the setting, from 1."""
        # Apprise's own time limit leaves a thread behind that keeps the process from ending, so `send` has the limit.
        asset = AppriseAsset(app_id="maskwatch", app_desc="maskwatch", async_mode=False, service_timeout=0)
        service: NotifyBase | None = Apprise.instantiate(url, asset)
        if service is None:
            raise SettingsError(
                f"MASKWATCH_ALERT_URLS: address {number} is not one that Apprise can use, "
                "such as json://host/path or mailtos://user:password@example.org"
            )
        if service.overflow_mode == OverflowMode.UPSTREAM:  # A service would refuse too long a message for good.
            service.overflow_mode = OverflowMode.TRUNCATE
        self.number, self.service = number, str(service.service_name)
        self.longest_body: int = service.body_maxlen
        self._apprise = Apprise(service, asset)
        parts = {part for text in (url, unquote(url)) for part in re.split(r"[:/?#@&;=,]", text)[1:] if len(part) > 2}
        self._secrets = re.compile("|".join(map(re.escape, sorted(parts, key=len, reverse=True))) or "$^", re.I)

    def send(self, message: Message) -> str | None:
        """Returns why it failed, if it did."""
        result: Future[str | None] = Future()
        threading.Thread(target=lambda: result.set_result(self._send(message)), name="alert", daemon=True).start()
        return result.result() if wait([result], LONGEST_SEND).done else f"No answer in {LONGEST_SEND} seconds."

    def _send(self, message: Message) -> str | None:
        complaints: list[str] = []
        sent = self._apprise.notify(
            message.body,
            message.title,
            NotifyType.SUCCESS if message.good_news else NotifyType.WARNING,
            body_format=NotifyFormat.TEXT,
            log_callback=lambda entry, _: complaints.append(entry.message),
            log_level=logging.WARNING,
        )
        problem = " ".join(complaints[-1].split()) if complaints else "The service did not take the message."
        return None if sent else self._secrets.sub(HIDDEN, problem)[:300]


def channels(settings: Settings) -> list[Channel]:
    # Both libraries quote addresses in their warnings. `send` returns Apprise's, with the address taken out.
    for name in ("apprise", "urllib3"):
        logging.getLogger(name).propagate = False
        logging.getLogger(name).addHandler(logging.NullHandler())
    urls = list(dict.fromkeys(parse_urls(settings.alert_urls.get_secret_value() if settings.alert_urls else "")))
    if len(urls) > MOST_ADDRESSES:
        raise SettingsError(f"MASKWATCH_ALERT_URLS can have at most {MOST_ADDRESSES} addresses")
    return [Channel(number, url) for number, url in enumerate(urls, 1)]
