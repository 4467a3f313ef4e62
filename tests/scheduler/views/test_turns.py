import threading
from functools import partial

import pytest

from scheduler.views.turns import Turns


def test_jobs_wait_together_and_work_one_at_a_time():
    turns, all_waiting, working, done = Turns(), threading.Barrier(5), threading.Lock(), []

    def job(number):
        assert working.acquire(blocking=False)
        working.release()
        turns.wait_for(lambda _: all_waiting.wait(60), "key")
        assert working.acquire(blocking=False)
        threading.Event().wait(0.01)
        done.append(number)
        working.release()

    turns.run(partial(job, number) for number in range(5))
    assert sorted(done) == [0, 1, 2, 3, 4]


def test_a_failure_in_another_thread_is_raised_and_starts_no_further_job():
    turns, failing, started = Turns(), threading.Event(), []

    def fail():
        failing.set()
        raise OSError("the store is away")

    with pytest.raises(OSError, match="away"):
        turns.run([lambda: turns.wait_for(lambda _: failing.wait(60), "key"), fail, lambda: started.append(1)])
    assert started == []
