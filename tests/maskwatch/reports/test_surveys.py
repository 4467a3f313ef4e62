from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import maskwatch
from maskwatch.errors import InputError
from maskwatch.reports.query import DateOrder, Unit
from maskwatch.reports.survey_cells import parse_date
from maskwatch.reports.surveys import read_survey
from tests.totals import add_camera, add_days, add_model

CLEAN = {date(2020, 11, 2): 0.805, date(2020, 11, 13): 0.7}


def write(tmp_path, text):
    (tmp_path / "survey.csv").write_text(text)
    return tmp_path / "survey.csv"


@pytest.mark.parametrize(
    "text",
    [
        "date,value\n2020-11-02,80.5\n2020-11-13,70\n",
        "2020-11-02,0.805\n2020-11-13,0.7\n",
        "Umfrage 2020\n\nDatum;Anteil\n02.11.2020;80,5 %\n;\n13.11.2020;70 %\nQuelle: Amt\n",
        "Share,When,n\n80.5,11/2/20,90\n70,11/13/20,95\nNA,11/14/20,0\n",
        "when,share\n02/11/2020,80.5\n13/11/2020,70\nTotal,150.5\n",
        'day,share,lower,upper\n"Nov 2, 2020",80.5,70,90\n13 November 2020,70,60,80\n',
        "date,share\n44137,80.5\n44148,70\n",
        "date,share\n,percent\n20201102,80.5\ndate,share\n20201113,70\n",
        "date,share\n2020-11-02T23:00:00-05:00,81\n2020-11-02T09:00:00Z,80\n2020-11-13 00:00,70\n",
        ",issue,time_value,value\n0,2020-11-20,2020-11-02,80.5\n1,2020-11-03,2020-11-02,9\n2,2020-11-20,2020-11-13,70\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (shares,) = read_survey(write(tmp_path, text)).values()
    assert shares == pytest.approx(CLEAN)


def test_a_place_may_be_spelt_in_several_ways(tmp_path):
    survey = read_survey(write(tmp_path, "date,state,value\n2020-11-02,NY,81\n2020-11-03,ny,82\n2020-11-04,NY.,83\n"))
    assert {place: len(days) for place, days in survey.items()} == {"NY": 3}


def test_a_workbook_with_a_sheet_of_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this survey"])
    sheet = book.create_sheet("data")
    for row in [("Date", "Wears a mask"), *CLEAN.items()]:
        sheet.append(row)
    book.save(tmp_path / "survey.xlsx")
    assert read_survey(tmp_path / "survey.xlsx") == {"Wears a mask": CLEAN}


@pytest.mark.parametrize(
    "text",
    [
        "date,x,y\n2020-11-02,80\n2020-11-02,,60\n",
        "state,date,value\nx,2020-11-02,80\ny,2020-11-02,60\n",
        "date,age group,share\n2020-11-02,x,80\n2020-11-02,y,60\n",
    ],
)
def test_places_are_kept_apart(tmp_path, text):
    assert read_survey(write(tmp_path, text)) == {"x": {date(2020, 11, 2): 0.8}, "y": {date(2020, 11, 2): 0.6}}


@pytest.mark.parametrize("heading", ["fips,share", "location_id,value", "district,mask use"])
def test_places_that_have_only_a_number_are_kept_apart(tmp_path, heading):
    text = f"date,{heading}\n2020-11-02,17,80.5\n2020-11-02,36,50\n2020-11-13,17,70\n2020-11-13,36,40\n"
    assert read_survey(write(tmp_path, text))["17"] == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,url\na,b\n", "no row holds a date"),
        ("date,value\n01/02/2021,80\n", "line 2: 01/02/2021 could be day or month first"),
        ("date,value\n2021-01-01,80\n2021-02-30,80\n", "line 3: '2021-02-30' is not a date"),
        ("date,value\n2021-02-30,80\n2021-01-01,80\n", "line 2: '2021-02-30' is not a date"),
        ("date,value\n2021-01-01,80\n2021-01-02,180\n", "line 3: '180' is not a number from 0 to 100"),
        ("date,value\n2021-01-01,80\n2021-01-02,high\n", "line 3: 'high'"),
        ("date,value\n2021-01-01,high\n2021-01-02,80\n", "line 2: 'high'"),
        ("date,value\n2021-01-01,0.8\n2021-01-02,0.7\n2021-01-03,75\n", "give --unit"),
        ("date,percent\n2021-01-01,0.8\n", "give --unit"),
        ("date,people\n2021-01-01,8000\n", "no column holds shares"),
    ],
)
def test_what_cannot_be_read_safely_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_survey(write(tmp_path, text))


def test_options_settle_what_is_open(tmp_path):
    path = write(tmp_path, "date,a,percent\n01/02/2021,5,0.8\n")
    assert read_survey(path, "Percent", Unit.percent, DateOrder.mdy) == {"percent": {date(2021, 1, 2): 0.008}}


@given(
    st.dates(date(2000, 1, 1), date(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%y", "%d/%m/%Y %H:%M", "%d-%b-%y", "%A, %B %d, %Y"]),
)
def test_any_day_in_any_spelling(day, spelling):
    assert parse_date(day.strftime(spelling), DateOrder.dmy) == day


@pytest.mark.parametrize(
    ("name", "places", "place", "day", "share"),
    [
        ("covidcast_wearing_mask.csv", 51, "ak", date(2020, 12, 20), 0.872828784),
        ("ihme_reference_2020_illinois.csv", 1, "Illinois", date(2020, 6, 7), 0.7965),
        ("yougov-chart.csv", 26, "France", date(2020, 11, 25), 0.82),
    ],
)
def test_published_surveys(shared_data, name, places, place, day, share):
    survey = read_survey(shared_data / "surveys" / name)
    assert (len(survey), survey[place][day]) == (places, pytest.approx(share))


def test_comparison(study, tmp_path):
    add_model(study)
    add_days(study, add_camera(study, "a", "Ohio"), [50, 60, 70, 80])
    path = write(tmp_path, "date,ohio,utah\n2020-11-01,1,1\n2020-11-02,55,90\n2020-11-03,65,80\n2020-11-04,75,70\n")
    found = [(row["periods"], row["correlation"], row["mean_gap"]) for row in maskwatch.compare(path)]
    assert found == [pytest.approx((3, 1, -0.05)), pytest.approx((3, -1, -0.2))]
    assert "2 places, each compared by itself" in maskwatch.compare(path).notes[0]
    assert [row["place"] for row in maskwatch.compare(path, region="Ohio")] == ["ohio"]
    (week,) = maskwatch.compare(path, place="UTAH", by="week", pairs=True)
    assert (week["survey_rate"], week["webcam_rate"]) == pytest.approx((0.8, 0.65))
    monthly = write(tmp_path, "month,share\nOct 2020,50\nNov 2020,60\nDec 2020,70\n")
    assert maskwatch.compare(monthly, by="month")[0]["mean_gap"] == pytest.approx(0.05)
    with pytest.raises(InputError, match="one value a month: compare it by month"):
        maskwatch.compare(monthly, by="week")
    with pytest.raises(InputError, match="the survey has 2019-01-01 to 2019-01-01, the cameras 2020-11-02 to"):
        maskwatch.compare(write(tmp_path, "2019-01-01,50\n"))
