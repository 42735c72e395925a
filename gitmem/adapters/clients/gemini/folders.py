"""Where Gemini CLI keeps its own files."""

import os
from pathlib import Path


def config_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
