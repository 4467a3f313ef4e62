import threading
import time

import pytest

from maskwatch.reports.query import Query
from maskwatch.web import trend_cache
from maskwatch.web.trend_cache import MOST_WAITING, TrendCache
from storage.errors import Unavailable


@pytest.fixture
def slow(monkeypatch):
    """A cache whose fits each wait for a release, and return how many there have been."""
    turns, fits = threading.Semaphore(0), []

    def trend(_, query, group):
        assert turns.acquire(timeout=60)
        fits.append(query)
        return len(fits)

    monkeypatch.setattr(trend_cache, "trend", trend)
    monkeypatch.setattr(trend_cache, "PAGE_WAIT", 0)
    monkeypatch.setattr(trend_cache, "REUSE", 1e12)
    cache = TrendCache(None)
    yield cache, turns
    turns.release(100)
    cache.close()


def test_a_slow_trend_is_fitted_once_and_shown_while_the_next_is_fitted(slow, monkeypatch):
    cache, turns = slow
    assert cache.without_waiting(Query(), time.monotonic()) == (None, True)
    turns.release()
    assert cache.current(Query()) == cache.current(Query()) == 1
    monkeypatch.setattr(trend_cache, "REUSE", 0)
    assert cache.without_waiting(Query(), time.monotonic()) == (1, True)


def test_too_many_waiting_trends_are_refused(slow):
    cache, _ = slow
    for number in range(MOST_WAITING):
        cache.without_waiting(Query((str(number),)), 0)
    with pytest.raises(Unavailable, match="too many"):
        cache.without_waiting(Query(), 0)
