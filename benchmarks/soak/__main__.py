"""Runs the distributed stack for two hours with a fault every three minutes, and judges what it leaves in FOLDER.

python -m benchmarks.soak FOLDER [--seconds 7200] [--fault-every 180] [--cameras 1000] [--seed 0]
python -m benchmarks.soak FOLDER --judge-only
"""

import argparse
from pathlib import Path

from benchmarks.soak.judging import judge
from benchmarks.soak.records import Plan, Records
from benchmarks.soak.running import run

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("folder", type=Path)
parser.add_argument("--judge-only", action="store_true", help="judge an earlier run again")
for name, default in vars(Plan()).items():
    parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=default)
options = vars(parser.parse_args())
records = Records(options.pop("folder"))
if not options.pop("judge_only"):
    run(Plan(**options), records)
raise SystemExit(not judge(records))
