"""Ask the model, and print the outcome as a line of JSON.

The arguments are ROLE INSTRUCTIONS [TEXT], with stdin in place of a missing TEXT. Without any, each line of
stdin is one call, as [environment, role, instructions, text]: that loads the slow SDK once for them all.
"""

import json
import os
import sys

from gitmem.adapters.models.backends import ask, backend_name
from gitmem.base.errors import ModelError
from gitmem.base.settings import Settings


def call(role, instructions, text=None):
    settings = Settings(os.environ, {})
    try:
        outcome = {"answer": ask(settings, role, instructions, sys.stdin.read() if text is None else text)}
    except ModelError as error:
        outcome = {"error": str(error)}
    outcome |= {"backend": backend_name(settings), "sdk": "anthropic" in sys.modules}
    print(json.dumps(outcome), flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        call(*sys.argv[1:])
    else:
        for environment, *arguments in map(json.loads, sys.stdin):
            os.environ.clear()
            os.environ.update(environment)
            call(*arguments)
