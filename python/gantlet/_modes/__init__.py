"""The table of modes. Each is a module or a folder here, whose command has `declare(parser)` and `main(arguments)`."""

DEFAULT_MODE = "regular"
# Each mode's module, and what it does.
MODES = {
    DEFAULT_MODE: ("regular.command", "run the tests (the default)"),
    "list": ("list_tests", "print the tests' ids"),
    "triage": ("triage.command", "find the bugs behind the failures, each with a small example"),
    "shrink": ("triage.shrink", "cut one failing test down to the least that still fails"),
    "debug": ("debug", "run a test's failing step under a debugger"),
    "compare": ("compare.command", "list what broke or was mended between two saved runs"),
    "bless": ("bless", "make what the tests print their expected output"),
    "review": ("bless", "show each difference, and ask whether to accept it"),
    "check": ("check", "find slips in the tests that would cost marks, and run none"),
    "init": ("init.command", "write a small project or an assignment, or convert a JSON config to gantlet.toml"),
    "class": ("prepare_class", "prepare a class's submissions for a tournament"),
    "try": ("try_work", "run an assignment's visible tests on your work, before you hand it in"),
    "perf": ("perf.command", "time the executables against one another"),
    "memcheck": ("memcheck.command", "run the tests under valgrind"),
    "tournament": ("tournament.command", "run every executable against every package, and grade the teams"),
    "grade": ("grade.command", "mark a class, from its submissions to feedback and the gradebook"),
    "explain": ("explain", "trace a team's mark to its tests and its arithmetic"),
    "merge": ("merge", "put the shards of a run together"),
    "report": ("report", "replay a saved run through reporters"),
    "serve": ("serve", "run posted tests over HTTP, with a page to try programs on"),
}
