"""Where the built-in content, the cache and a lab's own results live."""

import os
from importlib import resources
from pathlib import Path
from typing import Literal

import platformdirs

Library = Literal["scenes", "sites", "devices", "calibration"]


def library_folder(library: Library) -> Path:
    return Path(str(resources.files(f"vrworkbench.library.{library}")))


def cache_folder() -> Path:
    """Things that can be made again. `VRWORKBENCH_CACHE` moves it."""
    return Path(os.environ.get("VRWORKBENCH_CACHE") or platformdirs.user_cache_dir("vrworkbench"))


def data_folder() -> Path:
    """Things that cannot be made again. `VRWORKBENCH_DATA` moves it."""
    return Path(os.environ.get("VRWORKBENCH_DATA") or platformdirs.user_data_dir("vrworkbench"))
