"""How serious a finding of `doctor` is. The values appear in its output."""

OK, WARN, FAIL = "ok", "warn", "fail"
