"""Ask the model once and print the outcome as JSON. Arguments: ROLE INSTRUCTIONS [TEXT, else stdin]."""

import json
import os
import sys

from gitmem.errors import ModelError
from gitmem.llm.model import ask, backend_name
from gitmem.settings import Settings

if __name__ == "__main__":
    settings = Settings(os.environ, {})
    role, instructions, *text = sys.argv[1:]
    try:
        outcome = {"answer": ask(settings, role, instructions, text[0] if text else sys.stdin.read())}
    except ModelError as error:
        outcome = {"error": str(error)}
    json.dump({**outcome, "backend": backend_name(settings), "sdk": "anthropic" in sys.modules}, sys.stdout)
