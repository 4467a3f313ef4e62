"""Pages that embed a camera, at `/page/KIND`, and stand-ins for the sites that need a resolver."""

import json

from maskwatch.simulation.exchange import Exchange, Route
from maskwatch.simulation.picture_routes import still
from maskwatch.simulation.pictures import encode, view

_AROUND = '<title>Our town</title><img src="/frozen/logo.jpg"><img src="/frozen/mayor.jpg">'
_PAGES = {
    "picture": """<img id="view" src="/still/square.jpg"><script>setInterval(function () {
        document.getElementById("view").src = "/still/square.jpg?" + Date.now() }, 5000)</script>""",
    "mjpeg": '<img src="/mjpeg/video.mjpg">',
    "hls": '<video><source src="/hls/ts/master.m3u8"></video>',
    "script": r'<script>player.setup({"file": "\/hls\/fmp4\/live.m3u8"})</script>',
    "frame": '<iframe src="/error-page/advert"></iframe><iframe data-src="/page/hls"></iframe>',
    "ipcamlive": '<iframe src="/player/player.php?alias=harbour"></iframe>',
    # Nothing in the address shows what it is; yt-dlp goes by the type.
    "player": '<video><source src="/unnamed" type="application/x-mpegURL"></video>',
    "dash": '<video><source src="/dash/live.mpd"></video>',
    "recording": '<video src="/video/file"></video>',
    "no-camera": "",
    "loop": '<iframe src="/page/loop"></iframe>',
}


def page(exchange: Exchange) -> None:
    kind = exchange.parts[0] if exchange.parts else "no-camera"
    if kind in _PAGES:
        exchange.send_page(_AROUND + _PAGES[kind])
    else:
        exchange.refuse(404)


def expiring(exchange: Exchange) -> None:
    """A page whose picture's address answers 403 after two uses."""
    if not exchange.parts:
        exchange.send_page(f'<img src="/expiring/webcam.jpg?until={exchange.turn * 3 + 1}">')
    elif exchange.turn > int(exchange.query.get("until", -1)):
        exchange.refuse(403)
    else:
        still(exchange)


def ipcamlive_state(exchange: Exchange) -> None:
    """The alias `off` is not streaming, and `changed` answers in a new form. Stream ids rotate at every call."""
    alias = exchange.query.get("alias", "")
    details = {
        "address": f"http://{exchange.header('Host')}/",
        "streamid": f"{alias}{exchange.turn}",
        "streamavailable": "0" if alias == "off" else "1",
    }
    exchange.send(json.dumps({"stream" if alias == "changed" else "details": details}).encode(), "application/json")


def feed(exchange: Exchange) -> None:
    """`/feed/one` and `/feed/many` are JSON that gives each camera's newest picture a new address."""
    if exchange.parts and exchange.parts[-1].endswith(".jpg"):
        exchange.send(encode(view(int(exchange.parts[-1].removesuffix(".jpg")))))
        return
    ids = ["1001"] if exchange.parts == ["one"] else ["1001", "1002", "1003"]
    cameras = [{"camera_id": name, "image": f"/feed/{name}/{exchange.turn}.jpg"} for name in ids]
    exchange.send(json.dumps({"items": [{"cameras": cameras}]}).encode(), "application/json")


def earthcam(exchange: Exchange) -> None:
    """The page as streamlink's plugin reads it: `?cam=plaza` is live and `?cam=off` is not."""

    def camera(live: str) -> dict[str, str]:
        stream = {
            "html5_streamingdomain": f"http://{exchange.header('Host')}",
            "html5_streampath": "/hls/ts/master.m3u8",
        }
        about = {"group": "Town", "location": "Square", "title": "Square"}
        return stream | about | {"live_type": "flashvideo", "liveon": live, "defaulttab": "live"}

    cameras = {"cam": {"off": camera("false"), "plaza": camera("true")}}
    exchange.send_page(f"<script>var json_base = {json.dumps(cameras)};</script>")


ROUTES: dict[str, Route] = {
    "page": page,
    "feed": feed,
    "expiring": expiring,
    "unnamed": lambda exchange: exchange.refuse(302, {"Location": "/hls/ts/live.m3u8"}),
    "player": ipcamlive_state,
    "streams": still,
    "earthcam": earthcam,
}
