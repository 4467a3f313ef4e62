"""How each of our processes logs, and how it turns a user's mistake into one line."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from collector.errors import AddressError
from estimation.errors import EstimationError
from inference.errors import InferenceError
from maskwatch.errors import InputError
from scheduler.errors import SettingsError
from storage.errors import StorageError

USER_ERRORS = (AddressError, EstimationError, InferenceError, InputError, SettingsError, StorageError)


@contextmanager
def as_a_command() -> Iterator[None]:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    for package in ("collector", "inference", "maskwatch", "scheduler", "storage"):
        logging.getLogger(package).setLevel(logging.INFO)
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # OpenCV's own pool would compete with our threads
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except USER_ERRORS as error:
        sys.exit(f"maskwatch: {error}")
    except OSError as error:
        sys.exit(f"maskwatch: {error.filename}: {error.strerror}" if error.filename else f"maskwatch: {error}")
