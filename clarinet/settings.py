"""The user's choices. A call outranks the environment, which outranks `config.toml`, which outranks the default."""

import os
import tomllib
from functools import cache
from pathlib import Path

import platformdirs

DEFAULTS = {"backend": "auto", "device": "auto", "matmul_precision": "tf32"}

chosen: dict[str, str] = {}


def get(name: str) -> str:
    return chosen.get(name) or os.environ.get(f"CLARINET_{name.upper()}") or _from_file().get(name, DEFAULTS[name])


def config_file() -> Path:
    return platformdirs.user_config_path("clarinet", appauthor=False) / "config.toml"


def cache_folder() -> Path:
    return Path(os.environ.get("CLARINET_CACHE") or platformdirs.user_cache_path("clarinet", appauthor=False))


@cache
def _from_file() -> dict[str, str]:
    path = config_file()
    if not path.exists():
        return {}
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is not a TOML file in UTF-8: {error}") from None
    for name, value in values.items():
        if name not in DEFAULTS:
            raise ValueError(f"{path} sets {name!r}, but the settings are {', '.join(DEFAULTS)}.")
        if not isinstance(value, str):
            raise ValueError(f"{path} sets {name} to {value!r}, but it must be a string in quotes.")
    return values
