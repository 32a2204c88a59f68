"""Libraries that only some features need."""

import importlib
from typing import Any


def needed(module: str, extra: str) -> Any:
    """Imports `module`, or says which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f'This needs the module {error.name}: pip install "clarinet[{extra}]".') from None
