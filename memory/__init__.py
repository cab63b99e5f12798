"""Long-term memory for AI agents. The names here are the public API; the submodules are not."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError, QuothError, SettingsError, StorageError
from .results import Block, Quote, Receipt, Reply, Report

if TYPE_CHECKING:
    from .api import Memory
    from .shortcuts import recall, recall_deep, recall_quick

__version__ = "0.1.0"
__all__ = [
    "Block",
    "InputError",
    "Memory",
    "Quote",
    "QuothError",
    "Receipt",
    "Reply",
    "Report",
    "SettingsError",
    "StorageError",
    "recall",
    "recall_deep",
    "recall_quick",
]


def __getattr__(name: str) -> object:
    """The search stack loads on first use, so that a server or a hook starts without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".api" if name == "Memory" else ".shortcuts", __name__), name)
