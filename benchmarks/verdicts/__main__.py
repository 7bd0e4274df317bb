"""Print the verdict benchmarks as Markdown: all of them, or those named."""

import argparse
import os
from importlib import import_module
from pathlib import Path

from benchmarks.verdicts.runs import DATA, ROBOTS
from benchmarks.verdicts.scenarios import FAULTS

PARTS = ("healthy", "real", "estimators", "injected", "peers", "simulated")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdicts", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    add("-r", "--recording", nargs="+", metavar="NAME", help="only runs whose names start so")
    add("-f", "--fault", nargs="+", choices=FAULTS, help="only these faults")
    add("-n", "--trials", type=int, default=40, help="of each fault on each run (%(default)s)")
    add("--seed", type=int, default=0, help="of the faults and the simulated robots")
    add("--hours", type=float, default=100.0, help="of healthy simulation (%(default)g)")
    add("--tuning", type=float, default=60.0, help="minutes that tune the peers (%(default)g)")
    add("--keep", type=Path, default="build/verdicts", help="finished pieces (%(default)s)")
    add("-j", "--jobs", type=int, default=os.cpu_count() or 1, help="processes (%(default)s)")
    add("-v", "--verbose", action="store_true", help="list each miss and false alarm")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"{min(unknown)} is no part; choose from {', '.join(PARTS)}")
    if not (options.trials > 0 and options.jobs > 0 and options.hours >= 0.01):
        parser.error("--trials and --jobs must be at least 1, and --hours at least 0.01")
    names = [*ROBOTS, *(path.name for path in DATA.glob("*/*"))]
    for start in options.recording or ():
        if not any(name.startswith(start) for name in names):
            parser.error(f"no simulated robot, and no recording in {DATA}, starts with {start}")
    for part in options.parts or PARTS:
        module = import_module(f"benchmarks.verdicts.{part}")
        print(f"### {part.capitalize()}\n\n{module.__doc__.strip()}\n", flush=True)
        module.main(options)


if __name__ == "__main__":
    main()
