import errno

import pytest

from tenure_core.jobs import runner
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease, LeaseLost
from tenure_core.models import Job, Team


class Chore(JobKind):
    name = "chore"

    def due(self, now):
        return [Due(1, slot) for slot in self.slots]

    def run(self, target, lease):
        self.log.append("ran")
        if self.raises:
            raise self.raises if isinstance(self.raises, Exception) else RuntimeError

    def give_up(self, write, target):
        self.log.append("gave up")


@pytest.fixture
def chore(home, monkeypatch):
    chore = Chore()
    chore.slots, chore.log, chore.raises = ["monday"], [], False
    monkeypatch.setattr(runner, "job_kinds", lambda: {"chore": chore})
    return chore


def test_a_slot_runs_once_however_often_it_is_ticked_or_delivered(chore):
    [job_id] = runner.tick()
    assert runner.tick() == []
    runner.run_job(job_id)
    runner.run_job(job_id)

    assert runner.tick() == []
    assert chore.log == ["ran"]


def test_one_schedule_never_has_two_jobs_at_a_time(chore):
    chore.slots.append("tuesday")
    [first] = runner.tick()
    runner.run_job(first)
    [second] = runner.tick()
    assert Job.objects.get(pk=second).slot == "tuesday"


def test_a_message_that_the_broker_lost_is_sent_again(chore, clock):
    sent = runner.tick()
    clock(minutes=3)
    assert runner.tick() == sent


def test_the_job_of_a_killed_worker_is_run_again_once_its_lease_lapses(chore, clock):
    [job_id] = runner.tick()
    Lease.claim(job_id)
    clock(seconds=60)
    assert runner.tick() == []
    clock(seconds=60)
    assert runner.tick() == [job_id]
    runner.run_job(job_id)
    assert Job.objects.get().state == "done"


def test_a_renewed_lease_is_left_alone(chore, clock):
    lease = Lease.claim(*runner.tick())
    for _ in range(3):
        clock(seconds=60)
        lease.renew()
        assert runner.tick() == []


def test_a_worker_that_lost_its_lease_can_save_nothing(chore, clock):
    slow = Lease.claim(*runner.tick())
    clock(minutes=5)
    assert Lease.claim(*runner.tick())

    with pytest.raises(LeaseLost), slow.writing() as write:
        write.add(Team(name="Too late"))
    assert not Team.objects.exists()


def test_a_job_that_always_kills_its_worker_is_given_up(chore, clock):
    for _ in range(runner.MOST_ATTEMPTS):
        Lease.claim(*runner.tick())
        clock(minutes=5)

    assert runner.tick() == []
    assert (Job.objects.get().state, chore.log) == ("failed", ["gave up"])


def test_a_job_that_raises_is_tried_again_later_and_then_given_up(chore, clock):
    chore.raises = True
    runner.run_due_work()
    assert chore.log == ["ran"]
    for _ in range(5):
        clock(minutes=5)
        runner.run_due_work()
    assert chore.log == ["ran", "ran", "ran", "gave up"]


def test_ended_jobs_are_pruned(chore, clock):
    runner.run_due_work()
    chore.slots.clear()
    clock(days=8)
    runner.tick()
    assert not Job.objects.exists()


def test_an_outage_uses_up_none_of_a_jobs_attempts_until_it_has_lasted_hours(chore, clock):
    chore.raises = OSError(errno.ENOSPC, "No space left on device")
    for _ in range(runner.MOST_OUTAGES):
        runner.run_due_work()
        clock(minutes=10)
    assert chore.log == ["ran"] * runner.MOST_OUTAGES
    for _ in range(runner.MOST_ATTEMPTS):
        runner.run_due_work()
        clock(minutes=10)
    assert chore.log[-2:] == ["ran", "gave up"]


def test_a_backlog_moves_on_without_a_tick_and_never_fills_the_queue(chore):
    left = list(range(20))
    chore.has_backlog = True
    chore.due = lambda now: [Due(target, "today") for target in left[:3]]
    chore.run = lambda target, lease: left.remove(target)
    queue = runner.tick()
    while queue:
        assert len(queue) <= 3
        runner.run_job(job_id := queue.pop(0))
        queue += runner.next_of_backlog(job_id)
    assert left == []
