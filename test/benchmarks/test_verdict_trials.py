"""A forked trial is the same as a whole run with the fault."""

from functools import partial

from benchmarks.verdicts.branching import branches
from benchmarks.verdicts.runs import Run
from benchmarks.verdicts.scenarios import Trial
from psa_ros.offline.replay import replay
from psa_ros.sim.faults import Fault, inject
from psa_ros.sim.simulator import Simulator


def verdicts(reports, after):
    return [(r.stamp, r.state, r.message, r.pose_error) for r in reports if r.stamp > after]


def test_each_branch_matches_a_whole_run_with_its_fault_alone():
    robot = Simulator(seed=1)
    run = Run("robot", robot.config(), list(robot.run(25.0)), robot.start)
    faults = [Fault("freeze", "/gps/fix", 10.0, 5.0), Fault("bias", "/imu/data", 12.0, 5.0, 0.5)]
    after = run.start + 10.0
    forked = branches(
        run,
        [Trial("", "", 5.0, fault) for fault in faults],
        partial(replay, run.config),
        lambda _, reports: verdicts(reports, after),
    )
    healthy = verdicts(replay(run.config, run.events), after)
    for fault, branch in zip(faults, forked, strict=True):
        assert branch == verdicts(replay(run.config, inject(run.events, [fault], run.start)), after)
        assert branch != healthy
