"""Keeps a report's linear algebra on one thread."""

from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

P = ParamSpec("P")
T = TypeVar("T")


def on_one_blas_thread(report: Callable[P, T]) -> Callable[P, T]:
    """While the detector keeps the cores busy, BLAS threads spin waiting for each other, and a fit takes far longer."""

    @wraps(report)
    def limited(*arguments: P.args, **options: P.kwargs) -> T:
        with _controller().limit(limits=1, user_api="blas"):
            return report(*arguments, **options)

    return limited


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
