"""A lock has one holder, until the holder's processes are gone."""

import os
import signal
from pathlib import Path

from benchmarks.farm import Build
from farm_case import main
from pipeline_case import PipelineCase, is_alive, results, stage, wait


class Locks(PipelineCase):
    master_options = ("--grace", "4s")

    def setUp(self) -> None:
        super().setUp()
        self.lock = self.folder.name

    def alone(self) -> str:
        """A script that fails if two run it at once."""
        return f"mkdir {self.folder}/held; sleep 0.05; rmdir {self.folder}/held"

    def successor(self, pid: int) -> Build:
        """Waits for the lock, and fails if that process is alive when it has it."""
        build = self.start(stage("next", f"! grep -s 'State:.[^Z]' /proc/{pid}/status",
                                 lock=self.lock, labels="a2"))
        self.reach(build, "next", "queued", "lock")
        return build

    def test_the_first_to_come_is_served_first_and_waiting_takes_no_executor(self) -> None:
        holder = self.start(stage("a", self.gate(), lock=self.lock))
        self.arrival()
        builds = []
        for n in range(6):
            builds.append(self.start(
                stage("b", self.note(str(n)), lock=self.lock, labels="a1"), priority=n))
            self.reach(builds[-1], "b", "queued", "%s#%d" % holder)
        self.passes(stage("free", labels="a1"))
        self.restart_master()
        self.assertEqual(self.notes(), [])
        self.open()
        for build in builds:
            self.succeed(build)
        self.assertEqual(self.notes(), [*"012345"])

    def test_a_matrix_takes_turns_at_one_lock_and_not_at_several(self) -> None:
        self.passes(stage("t", self.alone(), matrix={"N": [*"12345"]}, lock=self.lock))
        self.start(stage("t", self.gate("$N"), matrix={"N": [1, 2]}, lock="db-${N}"))
        self.assertNotEqual(self.arrival("1"), self.arrival("2"))

    def test_a_job_holds_its_lock_between_its_stages(self) -> None:
        holder = self.start(stage("a"), stage("b", self.note(), approval="Go?"), lock=self.lock)
        self.asks(holder, "b")
        plain = self.start(steps=[{"sh": self.note("plain")}], lock=self.lock)
        self.reach(plain, "main", "queued", "lock")
        self.restart_master()
        self.drover("approve", *holder, "b")
        self.succeed(plain)
        self.assertEqual(self.notes(), ["b", "plain"])

    def test_locks_in_opposite_orders_do_not_deadlock(self) -> None:
        builds = []
        for outer, inner in ("x", "y"), ("y", "x"):
            file = self.file(stage("a", self.gate()), stage("b", lock=inner), lock=outer)
            if "lock" not in self.drover("jobs", "add", file, status=None):
                builds.append(self.submit(file.stem))
        self.arrival()
        self.open()
        for build in builds:
            self.succeed(build)

    def test_a_ring_of_three_locks_from_parameters_does_not_deadlock(self) -> None:
        job = self.job(stage("a", self.gate()), stage("b", lock="${INNER}"), lock="${OUTER}",
                       parameters={"OUTER": "p", "INNER": "q"})
        builds = [self.submit(job, OUTER=a, INNER=b) for a, b in zip("pqr", "qrp")]
        self.arrival()
        self.open()
        for build in builds:
            self.succeed(build)

    def test_a_stage_does_not_wait_for_the_lock_that_its_own_build_holds(self) -> None:
        self.passes(stage("a", lock="${L}"), lock=self.lock, parameters={"L": self.lock})

    def test_max_concurrent_counts_builds_and_does_not_deadlock_with_locks(self) -> None:
        job = self.job(
            stage("a", self.note("$BUILD_NUMBER"), self.alone(), lock=self.lock,
                  matrix={"N": [1, 2]}),
            stage("b", self.note("$BUILD_NUMBER"), self.alone(), lock=self.lock), max_concurrent=1)
        other = self.job(stage("a", self.alone()), lock=self.lock, max_concurrent=1)
        for build in [self.submit(name) for name in 3 * [job, other]]:
            self.succeed(build)
        self.assertEqual(self.notes(), [*"111222333"])

    def test_a_waiter_that_is_cancelled_leaves_the_line(self) -> None:
        self.start(stage("a", self.gate(), lock=self.lock))
        first, second = self.successor(self.arrival()), self.successor(self.arrival())
        self.drover("cancel", *first)
        self.open()
        self.succeed(second)

    def test_a_stage_that_no_agent_can_run_keeps_its_place_in_the_line(self) -> None:
        first = self.start(stage("a", lock=self.lock, labels="nobody"))
        self.reach(first, "a", "queued")
        second = self.start(stage("b", lock=self.lock))
        self.reach(second, "b", "queued", "%s#%d gets first" % first)
        self.drover("cancel", *first)
        self.succeed(second)

    def test_a_cancelled_holder_keeps_the_lock_through_finally(self) -> None:
        holder = self.start(stage("a", self.gate(), last=self.gate("finally")), lock=self.lock)
        self.arrival()
        self.drover("cancel", *holder)
        following = self.successor(self.arrival("finally"))
        self.open("finally")
        self.succeed(following)

    def test_a_holder_that_times_out_keeps_the_lock_through_finally(self) -> None:
        self.start(stage("a", self.gate(), last=self.gate("finally"), lock=self.lock), timeout="4s")
        following = self.successor(self.arrival("finally"))
        self.open("finally")
        self.succeed(following)

    def test_the_steps_of_a_killed_keeper_are_gone_before_the_lock_is_free(self) -> None:
        holder = self.start(stage("a", "trap '' TERM; " + self.gate(), lock=self.lock))
        step = self.arrival()
        following = self.successor(step)
        keeper = int(Path(f"/proc/{step}/stat").read_text().rpartition(")")[2].split()[1])
        self.assertIn("keeper", Path(f"/proc/{keeper}/cmdline").read_text())
        os.kill(keeper, signal.SIGKILL)
        self.succeed(following)
        self.assertNotEqual(self.end(holder)["result"], "success")

    def test_the_steps_of_a_killed_agent_are_gone_before_the_lock_is_free(self) -> None:
        self.start_agent("doomed")
        holder = self.start(stage("a", self.gate(), lock=self.lock, labels="doomed"))
        step = self.arrival()
        following = self.successor(step)
        self.kill_agent("doomed")
        self.drover("run", self.job(stage("last", lock=self.lock)))  # Outwaits the lease.
        self.succeed(following)
        self.assertEqual(self.end(holder)["result"], "lost")
        self.assertFalse(is_alive(step))

    def test_the_steps_of_a_removed_agent_are_gone_before_the_lock_is_free(self) -> None:
        self.start_agent("removed")
        self.start(stage("a", self.gate(), last=self.gate("finally"), lock=self.lock,
                         labels="removed"))
        pids = f"{self.arrival()} $(cat {self.folder}/finally.pid || true)"
        script = f"! (for p in {pids}; do cat /proc/$p/status || :; done | grep 'State:.[^Z]')"
        following = self.start(stage("next", script, lock=self.lock, labels="a2"))
        self.reach(following, "next", "queued", "lock")
        self.drover("agents", "remove", "removed")
        self.drover("run", self.job(stage("last", lock=self.lock)))  # Outwaits the lease.
        self.succeed(following)

    def test_no_stage_runs_twice_or_shares_a_lock_while_the_master_keeps_dying(self) -> None:
        build = self.start(stage("t", self.note(), self.alone(), lock=self.lock,
                                 matrix={"N": list(range(20))}))
        for count in 2, 6, 10, 14:
            wait(lambda: len(self.notes()) >= count, "progress")
            self.restart_master()
        self.assertEqual(list(results(self.succeed(build))), self.notes())


if __name__ == "__main__":
    main()
