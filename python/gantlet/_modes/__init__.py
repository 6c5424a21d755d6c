"""The table of modes. Each is a module or a folder here, whose command has `declare(parser)` and `main(arguments)`."""

DEFAULT_MODE = "regular"
# The headings in `gantlet --help`. Under any but the first, modes are only named.
EVERYDAY = "Everyday commands"
UPKEEP = "Look after a test suite"
STUDY = "Study a program"
SAVED = "Use saved runs"
TEACHING = "Teach a course"
STEPS = "Run one step of `grade`"
SETUP = "Set up your shell"
# Each mode's module, its heading, and what it does.
MODES = {
    DEFAULT_MODE: ("regular.command", EVERYDAY, "run the tests of the project in this folder"),
    "init": ("init.command", EVERYDAY, "start a project or an assignment, or convert a test suite"),
    "triage": ("triage.command", EVERYDAY, "group the failures by bug, each with a small example"),
    "bless": ("bless", EVERYDAY, "save what the tests print now as their expected output"),
    "try": ("try_work", EVERYDAY, "test your work on an assignment before you hand it in"),
    "grade": ("grade.command", EVERYDAY, "build, test and mark the submissions of a class"),
    "list": ("list_tests", UPKEEP, "print the ids of the tests"),
    "check": ("check", UPKEEP, "find mistakes in the tests without running them"),
    "review": ("bless", UPKEEP, "accept or reject each changed output"),
    "shrink": ("triage.shrink", STUDY, "cut one failing test down to a small one"),
    "debug": ("debug", STUDY, "run a test's failing step under a debugger"),
    "memcheck": ("memcheck.command", STUDY, "run the tests under valgrind"),
    "perf": ("perf.command", STUDY, "time the executables against one another"),
    "report": ("report", SAVED, "show a saved run again, in any format"),
    "compare": ("compare.command", SAVED, "list what broke or was fixed between two saved runs"),
    "merge": ("merge", SAVED, "join the shards of a run"),
    "explain": ("explain", TEACHING, "show how a team's mark was calculated"),
    "serve": ("serve", TEACHING, "let students try programs on a web page"),
    "class": ("prepare_class", STEPS, "build the submissions, or export an assignment"),
    "tournament": ("tournament.command", STEPS, "test and mark programs that are already built"),
}
