from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scheduler.days import hour_of, zone_name
from scheduler.errors import SettingsError

ZONES = ["America/Havana", "America/Santiago", "Asia/Tehran", "Australia/Lord_Howe", "Europe/London", "Pacific/Chatham"]


@given(st.sampled_from(ZONES), st.integers(0, 5 * 366 * 86_400))
def test_hours_tile_time_and_lie_in_their_local_day(zone, seconds):
    moment = datetime(2019, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    hour = hour_of(moment, zone)
    assert hour.start <= moment < hour.end
    assert hour.day == moment.astimezone(ZoneInfo(zone)).date()
    assert hour_of(hour.start, zone) == hour_of(hour.end - timedelta(seconds=1), zone) == hour
    assert hour_of(hour.end, zone).start == hour.end


@pytest.mark.parametrize(("typed", "name"), [(None, "UTC"), ("", "UTC"), (" america/new york", "America/New_York")])
def test_zones_as_people_type_them(typed, name):
    assert zone_name(typed) == name


@pytest.mark.parametrize(("typed", "hint"), [("Paris", "Europe/Paris"), ("EST", "New_York"), ("../etc/passwd", "IANA")])
def test_other_names_are_refused_with_a_hint(typed, hint):
    with pytest.raises(SettingsError, match=hint):
        zone_name(typed)
