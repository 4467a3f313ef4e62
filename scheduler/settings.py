"""Settings, from `MASKWATCH_*` variables in the environment or in `.env`."""

import difflib
import os
from pathlib import Path
from typing import Annotated, Literal

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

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
    """The environment wins over `.env`, whose `AWS_*` lines are handed on to boto3."""
    try:
        saved = {name.upper(): value for name, value in dotenv_values(".env", encoding="utf-8-sig").items() if value}
    except UnicodeDecodeError:
        raise SettingsError(".env is not UTF-8 text: save it as UTF-8") from None
    for name, value in saved.items():
        if name.startswith("AWS_"):
            os.environ.setdefault(name, value)
    _refuse_misspellings([*saved, *os.environ])
    try:
        return Settings(_env_file=".env", _env_file_encoding="utf-8-sig")  # type: ignore[call-arg]
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingsError(f"{PREFIX}{str(first['loc'][0]).upper()}: {first['msg'].lower()}") from None


def _refuse_misspellings(names: list[str]) -> None:
    """A misspelt MASKWATCH_DATABASE_URL would otherwise start a second study without a word."""
    known = [field.upper() for field in Settings.model_fields]
    for name in names:
        short = name.removeprefix(PREFIX)
        if short != name and short not in known and (meant := difflib.get_close_matches(short, known, 1, 0.8)):
            raise SettingsError(f"{name} is not a setting: did you mean {PREFIX}{meant[0]}?")
