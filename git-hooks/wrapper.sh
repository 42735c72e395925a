#!/bin/sh
# gitmem: managed hook
# `git mem uninstall` removes this file, and puts @EVENT@.before-gitmem back if there is one.
@COMMAND@

hooks=${0%/*}
earlier=$hooks/@EVENT@.before-gitmem
if [ -x "$earlier" ]; then
    # A hook may act on its own name, or look for files beside it. So it runs from a folder of links,
    # which shows the hooks as they were.
    view=$hooks/../hooks.before-gitmem
    [ -d "$view" ] || mkdir "$view"
    for file in "$hooks"/* "$hooks"/.[!.]*; do
        name=${file##*/}
        case $name in
        *.sample) continue ;;
        @EVENT@.before-gitmem) link=$view/@EVENT@ ;;
        pre-commit | post-commit | *.before-gitmem) continue ;;
        *) link=$view/$name ;;
        esac
        [ ! -e "$file" ] || [ "$link" -ef "$file" ] || ln -sfn "../hooks/$name" "$link"
    done 2>/dev/null
    [ "$view/@EVENT@" -ef "$earlier" ] && earlier=$view/@EVENT@
    "$earlier" "$@" || exit
fi
# gitmem: end
