#!/bin/sh
# gitmem's hook shim, written by `git mem init`. It exits 0 even when gitmem is gone.
python=@PYTHON@
# -P and -E keep the project's own modules and PYTHON* variables out of gitmem.
[ -x "$python" ] && "$python" -PE -c 'from gitmem.__main__ import main; main()' "$@"
exit 0
