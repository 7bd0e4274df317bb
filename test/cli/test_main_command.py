import os
import pty
import subprocess
import sys

import click
import pytest

from psa_ros.cli.main import COMMANDS, main, psa
from psa_ros.sim.recording import write_bag
from psa_ros.sim.simulator import Simulator

PROBE = """
import os, sys
from psa_ros.cli.main import main
try:
    main(sys.argv[1:])
finally:
    heavy = {"numpy", "scipy", "rosbags", "rich", "rclpy"} & set(sys.modules)
    print(sorted(heavy), os.environ["OPENBLAS_NUM_THREADS"])
"""


@pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS)])
def test_help_imports_nothing_heavy_and_blas_gets_one_thread(words):
    environment = {k: v for k, v in os.environ.items() if k != "OPENBLAS_NUM_THREADS"}
    command = [sys.executable, "-c", PROBE, *words, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60)
    assert done.returncode == 0 and done.stdout.startswith("Usage: psa")
    assert done.stdout.endswith("[] 1\n")


def test_every_listed_command_exists():
    context = click.Context(psa)
    assert all(isinstance(psa.get_command(context, name), click.Command) for name in COMMANDS)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["repaly"], "repaly"),
        (["replay", "bag"], "--output"),
        (["replay", "no such bag", "-o", "out"], "no such bag"),
        (["replay", "bag", "-o", "out", "--config", "none.yaml"], "none.yaml"),
        (["inject", "bag", "--topic", "a", "-o", "out"], "--fault"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(words, named, capsys):
    with pytest.raises(SystemExit) as end:
        main(words)
    line = capsys.readouterr().err
    assert end.value.code == 2 and named in line and line.count("\n") == 1


def test_a_terminal_shows_progress_and_sigterm_leaves_no_file(tmp_path):
    bag = write_bag(tmp_path / "long [drive]", Simulator().run(120))
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "psa_ros", "replay", bag, "-o", tmp_path / "out"]
    process = subprocess.Popen(command, stderr=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    try:
        shown = b""
        while not list(tmp_path.glob("out/*")):
            shown += os.read(screen, 4096)
        process.terminate()
        assert process.wait(30) == 130
    finally:
        process.kill()
        os.close(screen)
    assert b"long [drive]" in shown and not list((tmp_path / "out").iterdir())
