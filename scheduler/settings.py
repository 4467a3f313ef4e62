"""Settings, from `MASKWATCH_*` variables in the environment or in `.env`."""

import difflib
import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from scheduler.env_file import read_env_file
from scheduler.errors import SettingsError

PREFIX = "MASKWATCH_"
# Libraries read these, and the AWS_* variables, from the environment alone.
NETWORK_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE")
UserPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, extra="ignore", frozen=True)

    home: UserPath = user_data_path("maskwatch", appauthor=False)
    database_url: str | None = Field(None, repr=False)
    frames_url: str | None = None
    frames_disk: UserPath | None = None
    broker_url: str | None = Field(None, repr=False)

    model: str | None = None
    device: Annotated[Literal["auto", "cpu", "cuda"], BeforeValidator(str.lower)] = "auto"
    threads: int | None = Field(None, ge=1, le=1024)
    infer_processes: int | None = Field(None, ge=1, le=64)
    gpu_locks: UserPath | None = None

    fetch_seconds: float = Field(20, ge=1, le=300)
    fetch_threads: int = Field(64, ge=1, le=1024)
    host_fetches: int = Field(8, ge=1, le=1024)
    keep_days: int | None = Field(None, ge=1, le=36500)

    alert_urls: SecretStr | None = None
    alert_after_seconds: float = Field(3600, ge=0, le=30 * 86_400)

    dashboard_host: str = "127.0.0.1"
    dashboard_port: int = Field(8470, ge=0, le=65535)
    dashboard_token: SecretStr | None = None
    dashboard_published_on_loopback: bool = False

    @field_validator("home", "frames_url", "frames_disk", "gpu_locks", mode="before")
    @classmethod
    def _refuse_shell_variable(cls, value: object) -> object:
        if isinstance(value, str) and (found := re.match(r"[$%](\w+)", value)):
            raise ValueError(f"{found[0]} is not expanded: write the folder out, or use ~ or, in .env, ${{{found[1]}}}")
        return value

    @field_validator(
        "keep_days", "fetch_threads", "host_fetches", "dashboard_port", "alert_after_seconds", mode="before"
    )
    @classmethod
    def _refuse_thousands_separator(cls, value: object) -> object:
        """Many countries write a thousand as 1.000. Read as one day to keep, it would delete a study's frames."""
        if isinstance(value, str) and re.search(r"\.\d{3}", value):
            raise ValueError(f"{value} is ambiguous: write a whole number in digits alone")
        return value

    def in_folder(self, folder: Path) -> Self:
        """These settings, for a study whose database and frames are both in that folder, and which sends no alerts."""
        others = dict.fromkeys(("database_url", "frames_url", "frames_disk", "alert_urls"))
        return self.model_copy(update={"home": folder.absolute(), **others})

    @property
    def sqlite_file(self) -> Path:
        return self.home / "maskwatch.db"

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{self.sqlite_file}"

    @property
    def frames(self) -> str:
        return self.frames_url or str(self.home / "frames")


def load_settings() -> Settings:
    """Reads the settings, in which the environment wins over `.env`. It also exports the libraries' own variables."""
    from_file = read_env_file()
    for name, value in from_file.items():
        if name.startswith("AWS_") or name in NETWORK_VARIABLES:
            os.environ.setdefault(name, value)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        os.environ[name] = _insert_files(name, os.environ[name])
    variables = from_file | {name.upper(): value for name, value in os.environ.items() if value}
    fields = {PREFIX + field.upper(): field for field in Settings.model_fields}
    for name in sorted(variables.keys() - fields.keys()):
        _refuse_misspelling(name, list(fields), in_file=name in from_file)
    values = {field: _insert_files(name, variables[name]) for name, field in fields.items() if name in variables}
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error") or first["msg"].lower()
        raise SettingsError(f"{PREFIX}{str(first['loc'][0]).upper()}: {cause}") from None


def _insert_files(name: str, value: str) -> str:
    """Replaces each `<file:PATH>` with that file's text, so that a password can be kept out of the environment."""

    def read(reference: re.Match[str]) -> str:
        try:
            text = Path(reference[1]).read_text(encoding="utf-8-sig").strip()
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
            raise SettingsError(f"{name} needs the file {reference[1]}: {cause}") from None
        if not text:
            raise SettingsError(f"{name} needs the file {reference[1]}, which is empty")
        return text

    return re.sub(r"<file:([^>]+)>", read, value)


def _refuse_misspelling(name: str, known: list[str], *, in_file: bool) -> None:
    """Refuses a name that is close to a setting's: a misspelt MASKWATCH_DATABASE_URL would silently start a new study.

    A name in the environment must be closer than one in `.env`, since Kubernetes sets names such as MASKWATCH_PORT.
    """
    if not name.startswith("MASK"):
        return
    meant = difflib.get_close_matches(name.replace("_DB", "_DATABASE"), known, 1, 0.75 if in_file else 0.87)
    if meant or (in_file and name.startswith(PREFIX)):
        raise SettingsError(f"{name} is not a setting" + (f": did you mean {meant[0]}?" if meant else ""))
