#!/bin/sh
# gitmem's shim, written by `git mem init`. It exits 0 even when gitmem is gone.
python=@PYTHON@
packages=@PACKAGES@
[ -x "$python" ] && [ -d "$packages/gitmem" ] || exit 0
# -P and -E keep the project's own modules and PYTHON* variables out of gitmem. -S makes a hook start sooner.
[ "$1" = hook ] && flags=-PES || flags=-PE
"$python" $flags -c 'import sys; sys.path.append(sys.argv.pop(1)); from gitmem.__main__ import main; main()' \
    "$packages" "$@"
exit 0
