"""Print the node's benchmarks as Markdown: all of them, or those named. They need ROS 2."""

import argparse
import os
import sys
from importlib import import_module

from psa_ros.errors import UserError

PARTS = ("cpu", "latency", "scaling", "commands", "endurance")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.node", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    add("--seconds", type=float, default=20.0, help="cpu: to measure for (%(default)g)")
    add("--trials", type=int, default=100, help="latency: of each fault (%(default)s)")
    add("--only", default="", help="scaling and commands: rows whose name holds this")
    add("--hours", type=float, default=0.5, help="endurance: in the engine (%(default)g)")
    add("--minutes", type=float, default=0.5, help="endurance: over DDS (%(default)g)")
    add("--cycles", type=int, default=20, help="endurance: of the lifecycle (%(default)s)")
    add("--flood", type=float, default=5.0, help="endurance: seconds of overload (%(default)g)")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"{min(unknown)} is no part; choose from {', '.join(PARTS)}")
    if not (options.seconds > 0 and options.trials > 0):
        parser.error("--seconds and --trials must be above 0")
    if min(options.hours, options.minutes, options.cycles, options.flood) < 0:
        parser.error("a length cannot be negative; 0 leaves its run out")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        from psa_ros.ros.session import private_network
    except UserError as error:
        sys.exit(str(error))
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    os.environ.update(private_network())
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    for part in options.parts or PARTS:
        module = import_module(f"benchmarks.node.{part}")
        print(f"### {part.capitalize()}\n\n{module.__doc__.strip()}\n", flush=True)
        module.main(options)
    rclpy.shutdown()


if __name__ == "__main__":
    main()
