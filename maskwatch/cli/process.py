"""Logging and error handling for every process that runs a command."""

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
def command_context() -> Iterator[None]:
    """Sets up logging, and exits with one line in place of a traceback when the error is the user's to correct."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    for package in ("collector", "inference", "maskwatch", "scheduler", "storage"):
        logging.getLogger(package).setLevel(logging.INFO)
    # OpenCV's own thread pool would compete for the cores with our decoding and inference threads.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    try:
        yield
    except BrokenPipeError:
        # A reader such as `head` has closed the pipe. Python flushes standard output at exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except USER_ERRORS as error:
        sys.exit(f"maskwatch: {error}")
    except OSError as error:
        sys.exit(f"maskwatch: {error.filename}: {error.strerror}" if error.filename else f"maskwatch: {error}")
