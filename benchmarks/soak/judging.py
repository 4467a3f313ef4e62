"""Judges a finished run from its folder alone."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.soak.accounts import check_accounts
from benchmarks.soak.levels import check_levels
from benchmarks.soak.records import Records, Verdict, none_of


def judge(records: Records) -> bool:
    samples = records.read("samples")
    frames = max(sample.get("frames", 0) for sample in samples)
    print(f"{frames:,.0f} frames in {(samples[-1]['at'] - samples[0]['at']) / 60:.0f} minutes")
    print("Faults:", dict(Counter(fault["victim"] for fault in records.read("faults"))))
    plan = records.plan()
    verdicts = [*check_levels(plan, samples), *check_accounts(plan, records), *_check_processes(records)]
    for verdict in verdicts:
        print("ok    " if verdict.passed else "FAILED", verdict.text)
    return all(verdict.passed for verdict in verdicts)


def _check_processes(records: Records) -> Iterator[Verdict]:
    """A second role may exit, since one that starts while a server is down is meant to."""
    exits = [each["role"] for each in records.read("exits")]
    yield none_of("roles that exited by themselves", [role for role in exits if not role.startswith("second")])
    yield none_of("roles that did not stop cleanly", [stop for stop in records.read("stops") if stop["status"]])
    logs = records.folder.glob("*.log")
    yield none_of("logs with a traceback", [log.name for log in logs if "Traceback" in log.read_text()])
