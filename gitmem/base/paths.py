"""Paths outside any repository: the user's data home, and the files that ship with gitmem."""

import os
from functools import lru_cache
from pathlib import Path

from gitmem.base.fast_start import data_folder

WEIGHTS = ("onnx/model.onnx", "model.onnx")  # where an embedding model's folder may hold them

_as_path = lru_cache(8)(Path)  # a hook asks for its home many times, and parsing a path is slow


def data_home() -> Path:
    return _as_path(data_folder()).absolute()


def package_folder() -> Path:
    """Return the folder of the `gitmem` package itself."""
    return Path(__file__).parents[1]


def bundled(name: str) -> Path:
    """Return a data folder, which is inside the package in a wheel and beside it in a checkout."""
    package = package_folder()
    return package / "data" / name if (package / "data").is_dir() else package.parent / name


def abbreviate_home(path: Path | str) -> str:
    text, home = str(path), os.path.expanduser("~")
    return "~" + text.removeprefix(home) if text.startswith(home + "/") else text
