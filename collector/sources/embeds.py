"""Finds the camera that a web page embeds. No script is run: addresses are read from the page's text."""

import re
from dataclasses import dataclass, field
from urllib.parse import urljoin

from lxml import etree

_PLAYER = re.compile(
    r"//([\w-]+\.)?(youtube(-nocookie)?\.com/embed/|earthcam\.com/|ipcamlive\.com/)|/player/player\.php\?",
    re.IGNORECASE,
)
_STREAM = re.compile(r"\.m3u8($|[?#])|^rtsps?://", re.IGNORECASE)
_DASH = re.compile(r"\.mpd($|[?#])", re.IGNORECASE)
_MJPEG = re.compile(r"\.mjpe?g($|[?#])|/mjpe?g/|video(stream)?\.cgi|action=stream|faststream|video_feed", re.IGNORECASE)
_PICTURE = re.compile(r"\.(jpe?g|png|webp|cgi)($|[?#])", re.IGNORECASE)
_CAMERA_WORD = re.compile(r"(?<![a-z])(web|ip|live|net)?[ck]am(era)?s?(?![a-z])|snapshot|current|latest|\blive\b", re.I)
_DECORATION = re.compile(
    r"logo|icon|banner|avatar|sprite|spinner|loading|button|thumb|offline|placeholder|error|^data:|\.(svg|gif)\b", re.I
)
_NO_CAMERA_THERE = re.compile(r"googletagmanager|google\.\w+/(maps|recaptcha)|doubleclick|facebook\.com/plugins")
_QUOTED = re.compile(r"""(?<=["'`])[^"'`\s<>]{5,2000}(?=["'`])""")
_TIMER = re.compile(r"set(Interval|Timeout)")
_CACHE_BUSTER = re.compile(r"""Date\b|Math\.random|\?[\w=]{0,20}(["']\s*\+|\$\{)""")
_SCRIPT_ESCAPES = {"\\/": "/", "\\u0026": "&", "\\u002F": "/", "&amp;": "&"}
_MOST = 3


@dataclass
class Embeds:
    """`cameras` holds the likely addresses, likeliest first; `frames` the other pages that this one shows."""

    title: str = ""
    cameras: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    has_player: bool = False
    has_dash: bool = False


def find_embeds(html: bytes, url: str) -> Embeds:
    root = etree.fromstring(html, etree.HTMLParser(encoding="utf-8", remove_comments=True)) if html.strip() else None
    if root is None:
        return Embeds()
    scripts = "\n".join([*root.xpath("//script/text()"), *root.xpath("//@*[starts-with(name(), 'on')]")])
    settings = "\n".join(root.xpath("//@*[starts-with(name(), 'data-')]"))
    quoted = _QUOTED.findall(_unescaped(f"{scripts}\n{settings}"))
    refresh = "".join(root.xpath("//meta[translate(@http-equiv, 'REFSH', 'refsh') = 'refresh']/@content"))
    frames = _links(root, "iframe", "frame", "embed") + re.findall(r"(?i)url\s*=\s*['\"]?([^'\"\s]+)", refresh)
    media = _links(root, "video", "source") + [link for link in settings.split() if not {'"', "'"} & set(link)]
    reloaded, named = _pictures(root, scripts, quoted, page_reloads=bool(refresh) and "=" not in refresh)
    cameras = [
        *filter(_PLAYER.search, frames),
        *filter(_STREAM.search, media + quoted),
        *filter(_MJPEG.search, _links(root, "img") + frames + quoted),
        *reloaded,
        *(link for link in quoted if "/embed/" in link and _PLAYER.search(link)),
    ] or named[:1]
    others = [link for link in frames if link not in cameras and not _NO_CAMERA_THERE.search(link)]
    base = next(iter(_absolute(url, root.xpath("//base/@href"))), url)
    has_player = bool(root.xpath("//video")) or bool(re.search(r"(?i)jwplayer|videojs|flowplayer|clappr", scripts))
    has_dash = any(map(_DASH.search, media + quoted))
    title = " ".join("".join(root.xpath("//title[1]/text()")).split())
    return Embeds(title, _absolute(base, cameras), _absolute(base, others), has_player, has_dash)


def _unescaped(script: str) -> str:
    for escape, character in _SCRIPT_ESCAPES.items():
        script = script.replace(escape, character)
    return script


def _link(element: etree._Element) -> str:
    """Pages that load lazily, or wait for consent to cookies, keep the real address in another attribute."""
    lazy = (
        value for name, value in element.items() if name.startswith("data-") and "src" in name and "set" not in name
    )
    return str(next(lazy, None) or element.get("src") or "")


def _links(root: etree._Element, *tags: str) -> list[str]:
    return [link for element in root.iter(*tags) if (link := _link(element))]


def _pictures(root: etree._Element, scripts: str, quoted: list[str], page_reloads: bool) -> tuple[list[str], list[str]]:
    """The pictures that the page reloads, and those that are only named like a camera's. Other photos never count."""
    reloading = scripts[:200_000] if _TIMER.search(scripts) and "src" in scripts else ""
    images = [image for image in root.iter("img") if _link(image) and not _DECORATION.search(_link(image))][:500]
    reloaded, named = [], []
    for image in images:
        link, name = _link(image), image.get("id") or image.get("name")
        path = link.partition("?")[0]
        if _CAMERA_WORD.search(" ".join([path, *(image.get(key, "") for key in ("id", "class", "alt"))])):
            named.append(link)
        mentioned = (len(path) > 4 and path in reloading) or (name and re.search(_mention(name), reloading))
        if mentioned or (page_reloads and len(images) == 1):
            reloaded.append(link)
    in_scripts = [link for link in quoted if reloading and _PICTURE.search(link) and not _DECORATION.search(link)]
    # A slide show also swaps pictures on a timer, but does not defeat the cache with a changing query.
    fresh = bool(page_reloads or _CACHE_BUSTER.search(reloading))
    likely = [link for link in reloaded if link in named] + list(filter(_CAMERA_WORD.search, in_scripts))
    return likely + (reloaded + [link for link in in_scripts if "?" in link] if fresh else []), named


def _mention(name: str) -> str:
    return rf"""["'#.]{re.escape(name[:100])}["'.]"""


def _absolute(base: str, links: list[str]) -> list[str]:
    found: dict[str, None] = {}
    for link in links:
        try:
            url = urljoin(base, link.strip())
        except ValueError:
            continue
        if url.lower().startswith(("http://", "https://", "rtsp://", "rtsps://")):
            found[url] = None
        if len(found) == _MOST:
            break
    return list(found)
