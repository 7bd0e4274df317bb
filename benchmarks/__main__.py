"""Run every benchmark in turn, or those named, each in a process of its own."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ONLY_BY_NAME = {"fit_levels"}
"""Programs that make the product's constants and measure nothing."""


def programs() -> list[str]:
    """Return the modules and packages here that can be run."""
    modules = [p.stem for p in HERE.glob("[!_]*.py") if '__name__ == "__main__"' in p.read_text()]
    return sorted(modules + [path.parent.name for path in HERE.glob("*/__main__.py")])


def main() -> None:
    known = programs()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or [name for name in known if name not in ONLY_BY_NAME]
    if unknown := set(names) - set(known):
        parser.error(f"{min(unknown)} is no benchmark; choose from {', '.join(known)}")
    environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
    broken = []
    for name in names:
        print(f"## {name}\n", flush=True)
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        if subprocess.run(command, cwd=HERE.parent, env=environment, check=False).returncode:
            broken.append(name)
        print()
    if broken:
        sys.exit(f"did not finish: {', '.join(broken)}")


if __name__ == "__main__":
    main()
