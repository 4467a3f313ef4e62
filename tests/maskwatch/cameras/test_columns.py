from pathlib import Path

import pandas as pd
import pytest

from maskwatch.cameras.lists import read_list
from maskwatch.cameras.validation import validate
from maskwatch.errors import InputError

NOW = "http://127.0.0.1:9/{n}.jpg"
OLD, PAGE, STREAM = "http://127.0.0.1:9/old/{n}.jpg", "http://127.0.0.1:9/about/{n}", "http://127.0.0.1:9/{n}.m3u8"


def read(header, row, **chosen):
    """The values of the first of three rows."""
    Path("list.csv").write_text("\n".join([header, *(row.format(n=n) for n in (1, 2, 3))]))
    entries = read_list(Path("list.csv"), chosen)
    assert [entry.problem for entry in entries] == [None] * 3
    return validate(**entries[0].cells)


@pytest.mark.parametrize(
    ("header", "row", "more"),
    [
        (
            "index,district,locationName,inService,referenceImage1UpdateAgoURL,streamingVideoURL,currentImageURL",
            f"{{n}},3,Road {{n}},FALSE,{OLD},{STREAM},{NOW}",
            {"enabled": False},
        ),
        ("Camera ID,Location Name,Status,Published,Screenshot Address", f"{{n}},Road {{n}},ON,,{NOW}", {"name": "1"}),
        ("Link,Site,Snapshot", f"{PAGE},Road {{n}},{NOW}", {}),
        ("Site,Camera", f"Road {{n}},{NOW}", {}),
        ("Source:,City,\nStandort,Adresse,Zeitzone", f"Road {{n}},{NOW},UTC", {"timezone": "UTC"}),
        ("Site,URL,Feed", f"Road {{n}},,{NOW}", {}),
        ("Site Name,Cam Number,Feed", f"Road,{{n}},{NOW}", {"name": "1"}),
        ("name,url,zone,state,area,x,y,rotation", f"Road {{n}},{NOW},North,true,1.5,3,4,fixed", {}),
        ("name,feed,x,y", f"Road {{n}},{NOW},1834567.5,605432.1", {}),
        ("name,feed,X,Y", f"Road {{n}},{NOW},-73.9,40.7", {"latitude": 40.7, "longitude": -73.9}),
        ("name,feed,Location", f"Road {{n}},{NOW},POINT (-73.9 40.7)", {"latitude": 40.7, "longitude": -73.9}),
        ("name,feed,Location", f'Road {{n}},{NOW},"(40.7, -73.9)"', {"latitude": 40.7, "longitude": -73.9}),
        ("name;url;Lat;Long", f"Road {{n}};{NOW};40,7;-73,9", {"latitude": 40.7, "longitude": -73.9}),
        ("name,url,lat,lon", f"Road {{n}},{NOW},0,0.0", {}),
        ("name,url", f"Road {{n}},View camera ({NOW})", {}),
        ("name,url", f'Road {{n}},"=HYPERLINK(""{NOW}"",""View"")"', {}),
        ("name,url,timezone,region", f"Road {{n}},{NOW},NA,NA", {}),
        ("name,url,region", f"Road {{n}},{NOW},NA", {"region": "NA"}),
        ("name,url,interval", f"Road {{n}},{NOW},0:05:00", {"min_interval": 300, "max_interval": 300}),
    ],
)
def test_columns_are_found_by_heading_and_content(header, row, more):
    assert read(header, row) == {"name": "Road 1", "url": NOW.format(n=1), **more}


def test_two_equally_likely_address_columns_need_a_choice():
    table = "Site,North view,South view,District", f"Road {{n}},{OLD},{NOW},D"
    with pytest.raises(InputError, match="--column url='North view'"):
        read(*table)
    assert read(*table, url="south view", region="4") == {"name": "Road 1", "url": NOW.format(n=1), "region": "D"}
    with pytest.raises(InputError, match="no column is named 'West'; there are 'Site', 'North view'"):
        read(*table, url="West")


def test_columns_can_be_chosen_by_number_or_left_out():
    assert read("", f"{{n}},Road {{n}},{NOW},x", name="2") == {"name": "Road 1", "url": NOW.format(n=1)}
    assert "timezone" not in read("name,url,tz", f"Road {{n}},{NOW},Eastern", timezone="")


@pytest.mark.parametrize("missing", ["", "nan", "NULL"])
def test_a_list_that_pandas_wrote(missing):
    columns = {"id": [7.0, 8.0], "url": [NOW, OLD], "region": [36, None], "interval": [60, None]}
    columns |= {"enabled": [0.0, None], "tags": [["bus stop", "indoor"], []]}
    pd.DataFrame(columns).to_csv("list.csv", na_rep=missing)
    assert [validate(**entry.cells) for entry in read_list(Path("list.csv"))] == [
        validate(name="7", url=NOW, region="36", interval="60", enabled="no", tags="bus stop,indoor"),
        {"name": "8", "url": OLD, "tags": None},
    ]
