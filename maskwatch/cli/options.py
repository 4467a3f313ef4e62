"""Arguments and options that several commands share."""

from typing import Annotated

import typer

Name = Annotated[str, typer.Argument(metavar="NAME", help="The camera's name.")]
Names = Annotated[list[str], typer.Argument(metavar="NAME...", help="The cameras' names.")]
Timezone = Annotated[
    str | None, typer.Option(metavar="ZONE", help="The time zone that days are counted in, such as America/New_York.")
]
DefaultTimezone = Annotated[str | None, typer.Option(metavar="ZONE", help="The IANA zone of cameras that have none.")]
Region = Annotated[str | None, typer.Option(metavar="TEXT", help="A label to group cameras by.")]
Interval = Annotated[
    str | None, typer.Option(metavar="MIN-MAX", help="Seconds between attempts; 400-500 for a new camera.")
]
Headers = Annotated[
    list[str] | None, typer.Option("--header", metavar='"NAME: VALUE"', help="Sent with each request. May be repeated.")
]
Latitude = Annotated[str | None, typer.Option(metavar="DEGREES", help="North is positive, as in 40.758.")]
Longitude = Annotated[str | None, typer.Option(metavar="DEGREES", help="East is positive, as in -73.985.")]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", metavar="TEXT", help="A label such as indoor. May be repeated.")
]
Certificate = Annotated[str | None, typer.Option(metavar="FINGERPRINT", help="Trust the camera's own TLS certificate.")]
PixelAspect = Annotated[
    str | None, typer.Option(metavar="RATIO", help="A pixel's width over its height: 2 for a half-width stream.")
]
Rotation = Annotated[
    str | None, typer.Option(metavar="DEGREES", help="Turn its pictures clockwise by 0, 90, 180 or 270 degrees.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="SETTING=HEADING", help="The list's column for url, name and so on. May be repeated."
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what was understood, and store nothing.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
