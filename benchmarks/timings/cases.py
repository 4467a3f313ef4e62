"""Lists what is timed. Each group starts from a fresh copy of its study, and its cases run in order."""

from typing import NamedTuple


class Case(NamedTuple):
    """A command's arguments, a route that starts with /, or a Python call that starts with `maskwatch.`.

    Its text may name a camera's {url}, a {frame}'s id, the {long} study's folder and the date of an {event}.
    """

    text: str
    # A command that runs until it is stopped is timed until it prints this.
    ready_text: str | None = None
    exit_status: int = 0


class Group(NamedTuple):
    title: str
    # The generated study that the group gets a copy of, or None for an empty study.
    study: str | None
    cases: list[Case]


def _cases(*texts: str | Case) -> list[Case]:
    return [Case(text) if isinstance(text, str) else text for text in texts]


GROUPS = [
    Group(
        "Cameras",
        None,
        _cases(
            "--help",
            "migrate",
            "cameras import list.csv --dry-run",
            "cameras import list.csv",
            "cameras screen list.csv --frames 1",
            "cameras add plaza {url} --timezone UTC",
            "cameras test plaza",
            "cameras list",
            "cameras pause plaza",
            "cameras resume plaza",
            "cameras remove plaza",
            "run --once",
            "status",
            Case("alerts test", exit_status=1),
            Case("health fetch", exit_status=1),
            "demo --seconds 0",
        ),
    ),
    Group(
        "Results",
        "long",
        _cases(
            "rates --camera camera-2",
            "rates",
            "rates --format csv",
            "rates --by week --group region",
            "rates --by hour --camera camera-2",
            "trend",
            "trend --plot trend.png",
            "trend --group region",
            "trend --group camera --by week",
            "effect {event} --region region-0 --control region-1",
            "profile",
            "profile --by weekday",
            "export package",
            "compare survey.csv --place place-1",
            "maskwatch.rates().to_pandas()",
            "maskwatch.trend()",
            "maskwatch.effect('{event}', region='region-0', control='region-1')",
            "maskwatch.profile()",
            "maskwatch.export('region', region='region-0')",
            "maskwatch.compare('survey.csv', place='place-1')",
            "/",
            "/trend?by=week",
            "/regions",
            "/effect?date={event}&control=region-1",
            "/hours",
            "/weekdays",
            "/cameras",
            "/cameras/1",
            "/cameras/1/preview.png?frame={frame}",
            "/api",
            "/api/rates?camera=camera-2",
            "/api/rates?format=csv",
            "/api/trend",
            "/api/trend?group=region&format=png",
            "/api/difference",
            "/api/effect?date={event}&region=region-0&control=region-1",
            "/api/profile?by=weekday",
            "/api/export?region=region-0",
            "/api/cameras",
            "/api/cameras/1",
            "/openapi.json",
            "/metrics",
            "/healthz",
            "/static/dashboard.css",
        ),
    ),
    Group(
        "A long history",
        "long",
        _cases(
            "dataset sample drawn --count 20",
            Case("review --camera camera-1 --port 0 --no-browser", "Review: "),
            "review --report",
            "exclusions add camera-1 --from {event} --reason Roadworks",
            "exclusions list",
            "exclusions remove 1",
            "views",
            "zones add camera-1 ignore 0 0 0.1 0.1",
            "zones list",
            "zones remove camera-1",
            "fixtures list",
            "fixtures count 1",
            "fixtures ignore 1",
            "recount --camera camera-1",
            "cameras edit camera-1 --timezone Asia/Tokyo",
            "models list",
            "backup copy",
            "cameras remove camera-1 --purge --yes",
        ),
    ),
    Group("Into an empty study", None, _cases("transfer {long}")),
    Group(
        "Starting, until ready",
        "long",
        _cases(
            Case("run", "Ctrl-C stops"),
            Case("serve", "http://"),
            Case("beat", "is running"),
            Case("worker fetch", "is running"),
            Case("worker infer", "is running"),
        ),
    ),
    Group(
        "Pictures and labels",
        None,
        _cases(
            "detect archive",
            "maskwatch.detect('archive')",
            "import archive --dry-run",
            "import archive --timezone UTC",
            "calibrate labels.json",
            "evaluate labels.json --results results.json",
            "maskwatch.evaluate('labels.json', results='results.json')",
            "evaluate labels.json --model shipped",
            "dataset stats labels.json",
            "dataset agree labels.json labels.json",
            "dataset convert labels.json converted --as yolo",
            "dataset split labels.json folds",
            "models layouts",
            "models check",
            "models pack shipped packed.onnx",
            "train labels.json --out tuned.onnx --minutes 0.1",
            "reanalyse --model tuned.onnx --switch",
            "lle train labels.json lle",
            "lle compare labels.json lle",
        ),
    ),
]
