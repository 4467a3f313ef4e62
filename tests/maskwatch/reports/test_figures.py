import re
from datetime import date

import pytest
from matplotlib.dates import num2date
from matplotlib.figure import Figure

import maskwatch
from maskwatch.errors import InputError
from maskwatch.reports.figures.parts import date_axis
from maskwatch.reports.query import Period
from tests.totals import add_camera, add_days, add_model

ODD = r"$\broken{$ <b>"


@pytest.fixture
def filled(laptop):
    add_model(laptop)
    for number in range(7):
        add_days(laptop, add_camera(laptop, f"c{number}", [ODD, "_south"][number % 2]), [40] * 7 + [60] * 7, hours=3)


def words(path):
    return re.findall(r"<!-- (.*?) -->", path.read_text())


@pytest.mark.parametrize(
    ("name", "start", "by"), [("a.png", b"\x89PNG", "day"), ("a.SVG", b"<?xml", "hour"), ("a.pdf", b"%PDF", "month")]
)
def test_the_name_gives_the_format(filled, tmp_path, name, start, by):
    maskwatch.trend(region=ODD, by=by, plot=name)
    assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(InputError, match="must end in"):
        maskwatch.trend(plot="a.gif")


def test_each_figure_names_what_it_shows(filled, tmp_path):
    path = tmp_path / "figure.svg"
    maskwatch.trend(group="region", plot=path, mark=["2020-11-09=Mandate = law", "2019-01-01=Long before"])
    assert {"_south", "Mandate = law"} <= set(words(path)) and "Long before" not in words(path)
    maskwatch.trend(group="camera", plot=path, mark={date(2020, 11, 9): "Mandate"})
    assert {"c0", "c6", "Mandate"} <= set(words(path))
    maskwatch.effect("2020-11-09", region=ODD, control="_south", skip=1, plot=path)
    assert {"_south (control)", "9 November 2020", "Gap, in points", "Left out"} <= set(words(path))
    maskwatch.profile(by="weekday", plot=path)
    assert "Sunday" in words(path)
    with pytest.raises(InputError, match="'Mandate' is not a date"):
        maskwatch.trend(mark="Mandate=2020-11-09")


@pytest.mark.parametrize("by", [Period.day, Period.week, Period.month])
@pytest.mark.parametrize("last", [date(2020, 11, 1), date(2020, 11, 4), date(2021, 2, 1), date(2024, 6, 1)])
def test_every_tick_names_its_own_month_and_the_first_its_year(by, last):
    axes = Figure().subplots()
    date_axis(axes, by.start(date(2020, 11, 1)), by.start(last), by)
    ticks, labels = num2date(axes.get_xticks()), [label.get_text() for label in axes.get_xticklabels()]
    assert str(ticks[0].year) in labels[0]
    assert all(f"{tick:%b}" in label for tick, label in zip(ticks, labels, strict=True))
