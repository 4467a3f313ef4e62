import threading

import pytest

from maskwatch.web import report_cache
from maskwatch.web.report_cache import MOST_WAITING, Job, ReportCache
from storage.errors import Unavailable


@pytest.fixture
def slow(monkeypatch):
    """A cache, and a report whose fits each wait for a release and return how many there have been."""
    turns, fits = threading.Semaphore(0), []

    def report(_, name):
        assert turns.acquire(timeout=60)
        fits.append(name)
        return len(fits)

    monkeypatch.setattr(report_cache, "QUICK", 0)
    monkeypatch.setattr(report_cache, "REUSE", 1e12)
    cache = ReportCache(None)
    yield cache, report, turns
    turns.release(100)
    cache.close()


def test_a_slow_report_is_fitted_once_and_shown_while_the_next_is_fitted(slow, monkeypatch):
    cache, report, turns = slow
    job = Job(report, ("all",))
    assert cache.by_deadline(job, 0) == (None, True)
    turns.release()
    assert cache.current(job) == cache.current(Job(report, ("all",))) == 1
    monkeypatch.setattr(report_cache, "REUSE", 0)
    assert cache.by_deadline(job, 0) == (1, True)


def test_too_many_waiting_reports_are_refused(slow):
    cache, report, _ = slow
    for number in range(MOST_WAITING):
        cache.by_deadline(Job(report, (number,)), 0)
    with pytest.raises(Unavailable, match="too many"):
        cache.by_deadline(Job(report, ("all",)), 0)
