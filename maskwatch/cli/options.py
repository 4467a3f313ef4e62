"""Arguments and options that the commands for cameras share."""

from typing import Annotated

import typer

Name = Annotated[str, typer.Argument(metavar="NAME", help="The camera's name.")]
Names = Annotated[list[str], typer.Argument(metavar="NAME...", help="The cameras' names.")]
Timezone = Annotated[
    str | None, typer.Option(metavar="ZONE", help="The IANA zone that days are counted in, such as America/New_York.")
]
Region = Annotated[str | None, typer.Option(metavar="TEXT", help="A label to group cameras by.")]
Interval = Annotated[str | None, typer.Option(metavar="MIN-MAX", help="Seconds between fetches; 400-500 at first.")]
Headers = Annotated[
    list[str] | None, typer.Option("--header", metavar='"NAME: VALUE"', help="Sent with each request. May be repeated.")
]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
