"""Finds the camera that a web page embeds. No script is run: addresses are read from the page's text."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urljoin

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

MEDIA_ADDRESS = re.compile(r"\.(jpe?g|png|webp|mjpe?g|m3u8)($|[?#])", re.IGNORECASE)
_PLAYER = re.compile(
    r"//([\w-]+\.)?(youtube(-nocookie)?\.com/embed/|earthcam\.com/|ipcamlive\.com/)|/player/player\.php\?",
    re.IGNORECASE,
)
_PLAYER_WORD = re.compile(r"player|stream|video|(?<![a-z])(live|(web|ip)?[ck]am(era)?s?)(?![a-z])", re.IGNORECASE)
_PLAYER_SCRIPT = re.compile(r"jwplayer|videojs|flowplayer|clappr", re.IGNORECASE)
_FILM = re.compile(r"\.(mp4|webm|ogv|mov)($|[?#])", re.IGNORECASE)
_STREAM = re.compile(r"\.m3u8($|[?#])|^rtsps?://", re.IGNORECASE)
_DASH = re.compile(r"\.mpd($|[?#])", re.IGNORECASE)
_MJPEG = re.compile(r"\.mjpe?g($|[?#])|/mjpe?g/|video(stream)?\.cgi|action=stream|faststream|video_feed", re.IGNORECASE)
_PICTURE = re.compile(r"\.(jpe?g|png|webp|cgi)($|[?#])", re.IGNORECASE)
_CAMERA_WORD = re.compile(r"(?<![a-z])(web|ip|live|net)?[ck]am(era)?s?(?![a-z])|snapshot|current|latest|\blive\b", re.I)
DECORATION = re.compile(
    r"logo|icon|banner|avatar|sprite|spinner|loading|button|thumb|offline|placeholder|error|^data:|\.(svg|gif)\b", re.I
)
_NO_CAMERA_THERE = re.compile(
    r"googletagmanager|google\.[\w.]+/(maps|recaptcha)|maps\.google|openstreetmap|doubleclick|facebook\.com/plugins"
)
_QUOTED = re.compile(r"""(?<=["'`])[^"'`\s<>]{5,2000}(?=["'`])""")
_TIMER = re.compile(r"set(Interval|Timeout)")
_CACHE_BUSTER = re.compile(r"""Date\b|Math\.random|\?[\w=]{0,20}(["']\s*\+|\$\{)""")
_SCRIPT_ESCAPES = {"\\/": "/", "\\u0026": "&", "\\u002F": "/", "&amp;": "&"}
_MOST_LINKS = 3


@dataclass
class Embeds:
    """What a page shows.

    `cameras` are the addresses of players, streams and reloading pictures, likeliest first. `frames` are the other
    pages that it embeds. `likely_picture` is a picture with only weak signs of being a camera's, such as its name.
    """

    title: str = ""
    cameras: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    likely_picture: str | None = None
    has_player: bool = False
    has_player_frame: bool = False
    has_dash: bool = False


def find_embeds(html: bytes, url: str) -> Embeds:
    from lxml import etree

    root = etree.fromstring(html, etree.HTMLParser(encoding="utf-8", remove_comments=True)) if html.strip() else None
    if root is None:
        return Embeds()
    scripts = "\n".join([*root.xpath("//script/text()"), *root.xpath("//@*[starts-with(name(), 'on')]")])
    settings = "\n".join(root.xpath("//@*[starts-with(name(), 'data-')]"))
    quoted = _QUOTED.findall(_unescaped(f"{scripts}\n{settings}"))
    refresh = "".join(root.xpath("//meta[translate(@http-equiv, 'REFSH', 'refsh') = 'refresh']/@content"))
    frames = _links(root, "iframe", "frame", "embed") + re.findall(r"(?i)url\s*=\s*['\"]?([^'\"\s]+)", refresh)
    media = _links(root, "video", "source") + [link for link in settings.split() if not {'"', "'"} & set(link)]
    reloaded, likely = _pictures(root, scripts, quoted, page_reloads=bool(refresh) and "=" not in refresh)
    cameras = [
        *filter(_PLAYER.search, frames),
        *filter(_STREAM.search, media + quoted),
        *filter(_MJPEG.search, _links(root, "img") + frames + quoted),
        *reloaded,
        *(link for link in quoted if "/embed/" in link and _PLAYER.search(link)),
    ]
    others = [link for link in frames if link not in cameras and not _NO_CAMERA_THERE.search(link)]
    # A frame that may fill the screen or play by itself is a player, whoever made it.
    plays = root.xpath("//iframe[@allowfullscreen or contains(@allow, 'fullscreen') or contains(@allow, 'autoplay')]")
    playing = set(map(_link, plays))
    players = [link for link in others if link in playing or _PLAYER_WORD.search(link)]
    base = next(iter(_absolute(url, root.xpath("//base/@href"))), url)
    # A video element that plays a file, such as a town's promotional film, is no sign of a camera.
    videos = [video for video in root.iter("video") if not any(map(_FILM.search, _links(video, "video", "source")))]
    return Embeds(
        title=" ".join("".join(root.xpath("//title[1]/text()")).split()),
        cameras=_absolute(base, cameras),
        frames=_absolute(base, players + others),
        likely_picture=next(iter(_absolute(base, likely)), None),
        has_player=bool(videos or _PLAYER_SCRIPT.search(scripts) or (not likely and root.xpath("//video"))),
        has_player_frame=bool(players),
        has_dash=any(map(_DASH.search, media + quoted)),
    )


def _unescaped(script: str) -> str:
    for escape, character in _SCRIPT_ESCAPES.items():
        script = script.replace(escape, character)
    return script


def _link(element: "Element") -> str:
    """Pages that load lazily, or wait for consent to cookies, keep the real address in another attribute."""
    lazy = (
        value for name, value in element.items() if name.startswith("data-") and "src" in name and "set" not in name
    )
    return str(next(lazy, None) or element.get("src") or "")


def _links(root: "Element", *tags: str) -> list[str]:
    return [link for element in root.iter(*tags) if (link := _link(element))]


def _pictures(root: "Element", scripts: str, quoted: list[str], page_reloads: bool) -> tuple[list[str], list[str]]:
    """The pictures that a script reloads, and those with weaker signs. Other photos never count."""
    reloading = scripts[:200_000] if _TIMER.search(scripts) and "src" in scripts else ""
    images = [image for image in root.iter("img") if _link(image) and not DECORATION.search(_link(image))][:500]
    reloaded, named = [], []
    for image in images:
        link, name = _link(image), image.get("id") or image.get("name")
        path = link.partition("?")[0]
        if _CAMERA_WORD.search(" ".join([path, *(image.get(key, "") for key in ("id", "class", "alt"))])):
            named.append(link)
        mentioned = (len(path) > 4 and path in reloading) or (name and re.search(_mention(name), reloading))
        if mentioned:
            reloaded.append(link)
    in_scripts = [link for link in quoted if reloading and _PICTURE.search(link) and not DECORATION.search(link)]
    # A slide show also swaps pictures on a timer, but does not defeat the cache with a changing query.
    fresh = bool(page_reloads or _CACHE_BUSTER.search(reloading))
    cameras = [link for link in reloaded if link in named] + list(filter(_CAMERA_WORD.search, in_scripts))
    if fresh:
        cameras += reloaded + [link for link in in_scripts if "?" in link]
    return cameras, [_link(images[0])] if page_reloads and len(images) == 1 else named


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
        if len(found) == _MOST_LINKS:
            break
    return list(found)
