"""Daily face-mask rates from public webcams.

>>> import maskwatch, pandas
>>> pandas.DataFrame(maskwatch.rates(by="week"))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from maskwatch.api import compare, effect, export, profile, rates, trend
    from maskwatch.detection import detect
    from maskwatch.research.evaluation.api import evaluate

__all__ = ["compare", "detect", "effect", "evaluate", "export", "profile", "rates", "trend"]
_MODULES = {"detect": "maskwatch.detection", "evaluate": "maskwatch.research.evaluation.api"}


def __getattr__(name: str) -> Any:
    """Loaded on first use, since every command imports this package."""
    if name not in __all__:
        raise AttributeError(f"module 'maskwatch' has no attribute {name!r}")
    return getattr(import_module(_MODULES.get(name, "maskwatch.api")), name)


def __dir__() -> list[str]:
    return __all__
