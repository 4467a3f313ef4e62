"""`maskwatch alerts`."""

import typer

from maskwatch.cli.output import Format, FormatOption, print_rows
from maskwatch.errors import InputError

group = typer.Typer(no_args_is_help=True, help="Check that alerts reach you.")
app = typer.Typer()
app.add_typer(group, name="alerts")


@group.command()
def test(form: FormatOption = Format.table) -> None:
    """Send a message to each address in MASKWATCH_ALERT_URLS. The exit status is 1 unless all of them took it."""
    from concurrent.futures import ThreadPoolExecutor

    from scheduler.monitoring.alerts.running import open_channels
    from scheduler.settings import load_settings
    from storage.alerts import Message

    settings = load_settings()
    if not (channels := open_channels(settings)):
        raise InputError("set MASKWATCH_ALERT_URLS to an Apprise address, such as mailtos://user:password@example.org")
    body = f"This is a test. Trouble will be told here once it has lasted {settings.alert_after_seconds:,g} seconds."
    with ThreadPoolExecutor(len(channels)) as pool:
        problems = list(pool.map(lambda channel: channel.send(Message("maskwatch: test", body, True)), channels))
    rows = [
        {"address": channel.number, "service": channel.service, "sent": problem is None, "problem": problem}
        for channel, problem in zip(channels, problems, strict=True)
    ]
    print_rows(list(rows[0]), rows, form)
    if failed := [str(row["address"]) for row in rows if not row["sent"]]:
        raise InputError(f"the test did not reach address {', '.join(failed)} of MASKWATCH_ALERT_URLS")
