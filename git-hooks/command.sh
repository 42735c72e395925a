# What git runs for gitmem, as a config hook or from the wrapper. With gitmem gone it is silent and succeeds.
[ -x @PYTHON@ ] && [ -d @PACKAGE@ ] && @PYTHON@ -PE -c 'from gitmem.__main__ import main; main()' hook git @EVENT@ || :
