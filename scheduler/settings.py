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
UserPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, extra="ignore", frozen=True)

    home: UserPath = user_data_path("maskwatch", appauthor=False)
    database_url: str | None = Field(None, repr=False)
    frames_url: str | None = None
    broker_url: str | None = Field(None, repr=False)

    model: str | None = None
    device: Annotated[Literal["auto", "cpu", "cuda"], BeforeValidator(str.lower)] = "auto"
    threads: int | None = Field(None, ge=1, le=1024)
    gpu_locks: UserPath | None = None

    fetch_seconds: float = Field(20, ge=1, le=300)
    fetch_threads: int = Field(64, ge=1, le=1024)
    host_fetches: int = Field(8, ge=1, le=1024)
    keep_days: int | None = Field(None, ge=1, le=36500)

    dashboard_host: str = "127.0.0.1"
    dashboard_port: int = Field(8470, ge=0, le=65535)
    dashboard_token: SecretStr | None = None
    dashboard_published_on_loopback: bool = False

    @field_validator("home", "frames_url", "gpu_locks", mode="before")
    @classmethod
    def _is_no_shell_variable(cls, value: object) -> object:
        if isinstance(value, str) and (found := re.match(r"[$%](\w+)", value)):
            raise ValueError(f"{found[0]} is not expanded: write the folder out, or use ~ or, in .env, ${{{found[1]}}}")
        return value

    @field_validator("keep_days", "fetch_threads", "host_fetches", "dashboard_port", mode="before")
    @classmethod
    def _has_no_thousands_point(cls, value: object) -> object:
        """Read as 1, 1.000 days to keep would delete a study's frames."""
        if isinstance(value, str) and re.search(r"\.\d{3}", value):
            raise ValueError(f"{value} is ambiguous: write a whole number in digits alone")
        return value

    def in_folder(self, folder: Path) -> Self:
        """For the study whose database and frames are both in that folder."""
        return self.model_copy(update={"home": folder.absolute(), "database_url": None, "frames_url": None})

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
    """The environment wins over `.env`, whose lines for boto3 and the collector are handed on to them."""
    saved = read_env_file()
    for name, value in saved.items():
        if name.startswith("AWS_") or name in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE"):
            os.environ.setdefault(name, value)
    given = saved | {name.upper(): value for name, value in os.environ.items() if value}
    known = {PREFIX + field.upper(): field for field in Settings.model_fields}
    for name in sorted(given.keys() - known.keys()):
        _refuse_misspelling(name, list(known), in_file=name in saved)
    try:
        return Settings.model_validate({field: given[name] for name, field in known.items() if name in given})
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error") or first["msg"].lower()
        raise SettingsError(f"{PREFIX}{str(first['loc'][0]).upper()}: {cause}") from None


def _refuse_misspelling(name: str, known: list[str], *, in_file: bool) -> None:
    """A misspelt MASKWATCH_DATABASE_URL would otherwise start a second study without a word.

    The environment gets more leeway, since Kubernetes puts names such as MASKWATCH_PORT there.
    """
    if not name.startswith("MASK"):
        return
    meant = difflib.get_close_matches(name.replace("_DB", "_DATABASE"), known, 1, 0.75 if in_file else 0.87)
    if meant or (in_file and name.startswith(PREFIX)):
        raise SettingsError(f"{name} is not a setting" + (f": did you mean {meant[0]}?" if meant else ""))
