import argparse
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import timings
from benchmarks.timings import inputs, measuring
from benchmarks.timings.cases import GROUPS, Case, Group
from maskwatch.simulation.server import CameraServer
from tests.processes import MASKWATCH
from tests.servers import Redis, free_port


def time_group(group: Group, folder: Path, size: inputs.Size, url: str) -> Iterator[measuring.Cost | str]:
    """Yields each case's cost, or why it failed. `url` holds {} where a camera's number goes."""
    with TemporaryDirectory() as scratch, chdir(scratch), ExitStack() as servers:
        for name in ("archive", "survey.csv", "labels.json", "results.json"):
            (shutil.copytree if name == "archive" else shutil.copy)(folder / name, name)
        Path("list.csv").write_text("".join(f"camera-{n},{url.format(n)}\n" for n in range(1, size.cameras + 1)))
        if group.study:
            shutil.copytree(folder / group.study, "study")
            inputs.point_cameras_at(Path("study"), url)
        os.sync()
        server, port = None, free_port()
        os.environ |= {"MASKWATCH_HOME": str(Path("study").absolute()), "MASKWATCH_DASHBOARD_PORT": str(port)}
        event = datetime.now(UTC).date() - timedelta(size.days // 2)
        names = {"url": url.format(0), "frame": size.history_frames, "long": folder / "long", "event": event}
        for case in (case._replace(text=case.text.format_map(names)) for case in group.cases):
            try:
                if not case.text.startswith("/"):
                    yield time_process(case)
                    continue
                if server is None:
                    server, _ = measuring.start_until_ready([*MASKWATCH, "serve"], "http://")
                    servers.callback(measuring.stop, server)
                    measuring.request(server, f"http://127.0.0.1:{port}/healthz")
                yield measuring.request(server, f"http://127.0.0.1:{port}{case.text}")
            except measuring.CaseFailed as error:
                yield f"FAILED: {' '.join(str(error).split())}"


def time_process(case: Case) -> measuring.Cost:
    if case.text.startswith("maskwatch."):
        return measuring.run_to_exit([sys.executable, "-c", f"import maskwatch; {case.text}"])
    command = [*MASKWATCH, *shlex.split(case.text)]
    if case.ready_text is None:
        return measuring.run_to_exit(command, case.exit_status)
    process, cost = measuring.start_until_ready(command, case.ready_text)
    measuring.stop(process)
    return cost


def cell(cost: measuring.Cost | str, cpu: bool) -> str:
    if isinstance(cost, str):
        return cost
    seconds = cost.cpu_seconds if cpu else cost.seconds
    digits = 3 if seconds < 0.1 else 2 if seconds < 1 else 1 if seconds < 20 else 0
    return f"{seconds:.{digits}f} s, {cost.peak_bytes / 1e6:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=timings.__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("--only", default="", help="Cases whose text, or group's title, matches.")
    parser.add_argument("--sizes", nargs="+", choices=inputs.SIZES, default=list(inputs.SIZES))
    parser.add_argument("--cpu", action="store_true", help="CPU time rather than wall time, for a busy machine.")
    options = parser.parse_args()
    for name in options.sizes:
        inputs.generate(options.folder / name, inputs.SIZES[name])
    with CameraServer() as cameras, Redis() as redis:
        os.environ["MASKWATCH_BROKER_URL"] = redis.url
        url = cameras.url("/hd/{}.jpg")
        for title, study, all_cases in GROUPS:
            cases = [case for case in all_cases if re.search(options.only, case.text) or re.search(options.only, title)]
            if not cases:
                continue
            group = Group(title, study, cases)
            columns = [list(time_group(group, options.folder / n, inputs.SIZES[n], url)) for n in options.sizes]
            print(f"\n| {title} | {' | '.join(options.sizes).title()} |\n|{'---|' * (len(columns) + 1)}")
            for case, *costs in zip(cases, *columns, strict=True):
                cells = " | ".join(cell(cost, options.cpu) for cost in costs)
                print(
                    f"| `{case.text.format(url='URL', frame='ID', long='FOLDER', event='DATE')}` | {cells} |",
                    flush=True,
                )


main()
