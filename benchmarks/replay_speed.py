"""How fast `psa replay` is, and how its time and memory grow with a bag's length.

python -m benchmarks.replay_speed [--hours 8]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from rosbags.highlevel import AnyReader

from psa_ros.offline.analysis import Analysis
from psa_ros.offline.bags import open_bag
from psa_ros.sim.recording import write_bag
from psa_ros.sim.sensors import Gnss, Imu, Wheels
from psa_ros.sim.simulator import Simulator

DATA = Path(os.environ.get("PSA_DATA") or Path(__file__).parents[2] / "shared" / "data")
HUSKY = DATA / "recordings" / "husky_parking_lot"
LIKE_HUSKY = (Wheels(rate=10), Imu(rate=30), Gnss(rate=2.5))
SHORT = 400
ROUNDS = 3
# A child's ru_maxrss starts from its parent's size, and VmHWM does not.
MEASURED = """
import sys, time
from pathlib import Path
from psa_ros.offline.analysis import Analysis
began = time.process_time()
Analysis(Path(sys.argv[1]), Path(sys.argv[2])).run()
peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(time.process_time() - began, int(peak) / 1024)
"""


def cpu_seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def only_decode(path):
    with AnyReader([path]) as reader:
        for connection, _, raw in reader.messages():
            reader.deserialize(raw, connection.msgtype)


def against_reading(scratch):
    """The least CPU time of a few rounds, taken in turn in one process."""
    works = (lambda: only_decode(HUSKY), Analysis(HUSKY, scratch / "husky").run)
    rounds = [[cpu_seconds(work) for work in works] for _ in range(ROUNDS)]
    reading, replaying = map(min, zip(*rounds, strict=True))
    with open_bag(HUSKY) as bag:
        speed = bag.duration / replaying
    print("| Husky bag | rosbags alone | Replay | Ratio (at most 8) | Times real time |")
    print("|---|---|---|---|---|")
    ratio = replaying / reading
    print(f"| CPU time | {reading:.2f} s | {replaying:.2f} s | {ratio:.1f} | {speed:.0f} |\n")


def against_length(scratch, lengths):
    """Each length in a process of its own, not counting the time of imports."""
    print("| Simulated bag | CPU time | Ratio | Peak memory | Ratio | report.html |")
    print("|---|---|---|---|---|---|")
    first = None
    for seconds in lengths:
        bag = write_bag(scratch / f"{seconds:.0f}", Simulator(LIKE_HUSKY).run(seconds))
        command = [sys.executable, "-c", MEASURED, bag, scratch / "out"]
        cpu, memory = map(float, subprocess.check_output(command).split())
        first = first or (cpu, memory)
        page = (scratch / "out" / "report.html").stat().st_size / 1000
        print(
            f"| {seconds:,.0f} s | {cpu:.1f} s | {cpu / first[0]:.1f} "
            f"| {memory:.0f} MB | {memory / first[1]:.2f} | {page:.0f} kB |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, help="also replay a bag of this length")
    hours = parser.parse_args().hours
    with TemporaryDirectory() as scratch:
        if HUSKY.exists():
            against_reading(Path(scratch))
        else:
            print(f"No recording in {HUSKY}; set PSA_DATA.\n")
        against_length(Path(scratch), [SHORT, 10 * SHORT] + ([3600 * hours] if hours else []))


if __name__ == "__main__":
    main()
