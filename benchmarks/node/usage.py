"""What Linux tells of a process."""

import os
import time
from pathlib import Path


def cpu_seconds(pid: int) -> float:
    """Return the processor time of all its threads, those that have ended included."""
    # The clock of another process, as glibc's clock_getcpuclockid makes it.
    return time.clock_gettime(~pid << 3 | 2)


def megabytes(pid: int, which: str = "VmRSS") -> float:
    """Return its resident memory, or with ``VmHWM`` the peak of that."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{which}:")[1].split()[0]) / 1024


def threads(pid: int) -> list[str]:
    """Return the names of its threads."""
    return [path.read_text().strip() for path in Path(f"/proc/{pid}/task").glob("*/comm")]


def open_files(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))
