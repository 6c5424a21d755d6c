"""`gantlet class`: from a roster and submissions to a config for a tournament."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from typing import Any

from .._api.project import load
from .._command.arguments import CONFIG, SANDBOXED, Parser, duration, sandbox_help
from .._command.exit import Exit
from .._command.grading import escaped_for_ci, table_lines
from .._util.text import command_line, count, from_here, safe
from ..course.builds import BUILD_SECONDS
from ..course.options import gathered, in_config
from ..course.prepare import prepare_class
from ..course.submissions import UNSETTLED, Class

FOR_AUTOGRADER = ("out_of", "time_limit", "wheel")
FOR_ALL = ("config", "executable", "runtime", "build", "build_timeout")
# What it can write in place of a class, each with its options.
OUTPUTS = {
    "autograder": (*FOR_ALL, *FOR_AUTOGRADER),
    "bundle": FOR_ALL,
    "similarity": (*FOR_ALL, "roster", "submissions", "prefix", "deadline", "late", "branch"),
}
MOST_LISTED = 40


def declare(parser: Parser) -> None:
    parser.describe(
        "[CONFIG] [options]",
        """Find and build the submissions of a class, without testing or marking them. This is the first step of
        `grade`, which you will usually run instead. With --bundle, --autograder or --similarity, export the
        assignment or the students' code instead.

        An option overrides the key of the same name in the config's [class] table. The --out folder remembers
        the options for finding and building submissions, and an empty value, as in --late '', clears one.""",
        {
            "Give students the visible tests": "--bundle tests.zip",
            "Write an autograder for Gradescope": "--autograder autograder.zip --out-of 40",
            "See which submissions build": "--submissions repos --build make --executable calc",
        },
    )
    parser.add_argument("config", nargs="?", metavar="CONFIG", help=CONFIG)
    add = parser.add_argument_group("Exporting").add_argument
    add("--bundle", metavar="ZIP", help="write a zip of the visible tests, which students run with `gantlet try`")
    add("--similarity", metavar="DIR", help="write each team's own code to this folder, for JPlag or Dolos to compare")
    add("--autograder", metavar="ZIP", help="write an autograder to upload to Gradescope")
    about = "the autograder's full score (default: the total of the tests' points)"
    add("--out-of", type=float, metavar="POINTS", help=about)
    about = "how long the autograder may spend on one submission (default: 540)"
    add("--time-limit", type=duration, metavar="SECONDS", help=about)
    about = "a wheel of gantlet for x86-64 Linux to put in the autograder (default: a copy of the installed gantlet)"
    add("--wheel", metavar="FILE", help=about)
    add = parser.add_argument_group("Finding submissions").add_argument
    add("--roster", metavar="FILE", help="a CSV or Excel file with a row for each student or team")
    add("--submissions", metavar="PATH", help="a folder of repositories, or a download from Canvas or Moodle")
    add("--prefix", metavar="TEXT", help="the text before the team's name in each repository's name, such as calc-")
    about = "when the work is due, with a time zone, such as '2025-10-03 23:59 America/Edmonton'"
    add("--deadline", metavar="TIME", help=about)
    add("--late", metavar="SPAN", help="accept work for this long after the deadline, such as 72h or 3d")
    add("--branch", metavar="NAME", help="the git branch to grade (default: the one that is checked out)")
    add = parser.add_argument_group("Building submissions").add_argument
    about = "the command that builds each submission, such as 'make all'; repeat the option for several commands"
    add("--build", action="append", metavar="COMMAND", help=about)
    about = f"the time limit for each build command (default: {BUILD_SECONDS:g})"
    add("--build-timeout", type=seconds, metavar="SECONDS", help=about)
    add("--executable", metavar="PATH", help="the path of the program inside each submission, once it is built")
    add("--runtime", metavar="PATH", help="the path of the program's shared library inside each submission")
    about = "the folder of the team's own tests inside each submission; {team} is replaced by the team's name"
    add("--tests", metavar="PATH", help=about)
    about = "build this team again even if its work has not changed; can be repeated"
    add("--only", action="append", default=[], metavar="TEAM", help=about)
    about = "the folder for the built submissions and their logs (default: gantlet-class)"
    add("--out", default="gantlet-class", metavar="DIR", help=about)
    add("-j", "--jobs", type=int, metavar="N", help="how many builds to run at once (default: the number of CPUs)")
    add("--sandbox", metavar="MODE", help=sandbox_help("the builds", SANDBOXED))


def main(arguments: Namespace) -> int:
    options = {name: value for name, value in vars(arguments).items() if name not in ("program", "mode", "parser")}
    output = next((name for name in OUTPUTS if options[name]), None)
    own = (
        [output, *OUTPUTS[output]] if output else [name for name in options if name not in (*OUTPUTS, *FOR_AUTOGRADER)]
    )
    for name, value in options.items():
        if name not in own and value != arguments.parser.get_default(name):
            why = f"with --{output}" if output else "without --autograder"
            arguments.parser.error(f"--{name.replace('_', '-')} has no meaning {why}")
    options = {name: options[name] for name in own}
    if output:
        write = {"autograder": autograder, "bundle": bundle, "similarity": similarity}[output]
        out, config = options.pop(output), options.pop("config")
        lines = write(config, out, {name: value for name, value in options.items() if value is not None})
        sys.stdout.writelines(escaped_for_ci(map(safe, lines)))
        return Exit.OK
    prepared = prepare_class(**options, progress=sys.stderr.isatty())
    for warning in prepared.warnings:
        print(warning, end="\n\n", file=sys.stderr)
    sys.stdout.writelines(escaped_for_ci(summary(prepared, arguments.program)))
    return Exit.OK if prepared.ok else Exit.NOT_PASSED


def autograder(config: str | None, out: str, given: dict[str, Any]) -> list[str]:
    from ..exports import write_autograder

    write_autograder(config, out, **given)
    return [f"Wrote {out}"]


def bundle(config: str | None, out: str, given: dict[str, Any]) -> list[str]:
    from ..exports import write_bundle

    # What is nearest the top is likeliest to be there by mistake.
    names = sorted(write_bundle(config, out, **given), key=lambda name: name.count("/"))
    rest = [f"  and {len(names) - MOST_LISTED} more"] if len(names) > MOST_LISTED else []
    following = f"Students run: {command_line(['gantlet', 'try', os.path.basename(out)])}"
    return [f"Wrote {out}, which holds:", *(f"  {name}" for name in names[:MOST_LISTED]), *rest, following]


def similarity(config: str | None, out: str, given: dict[str, Any]) -> list[str]:
    from ..exports._similarity import write_for_similarity

    course = load(config)
    written = write_for_similarity(course, gathered(given, in_config(course)), out)
    language = ["-l", written.language] if written.language else []
    starter = ["-bc", os.path.abspath(os.path.join(out, "starter"))] if written.has_starter else []
    jplag = ["java", "-jar", "jplag.jar", os.path.join(out, "submissions"), *language, *starter]
    return [
        *(f"Left out {team}: {reason}" for team, reason in written.left_out.items()),
        f"Wrote the code of {count(len(written.teams), 'team')} in {out}",
        f"For JPlag: {command_line(jplag)}",
        f"For Dolos: {command_line(['dolos', 'run', '-f', 'web', os.path.join(out, 'dolos', 'info.csv')])}",
    ]


def seconds(text: str) -> float:
    """An empty value clears the one that the class remembers."""
    return duration(text) if text else BUILD_SECONDS


def summary(prepared: Class, program: str) -> list[str]:
    lines, total = table_lines(prepared), len(prepared.submissions)
    ready = [one.team for one in prepared.submissions if one.status == "ready"]
    unsettled = [one.team for one in prepared.submissions if one.status in UNSETTLED]
    failing = [one.team for one in prepared.submissions if one.status not in ("ready", *UNSETTLED)]
    if kept := len(set(ready) - set(prepared.built)):
        lines.append(f"\n{count(kept, 'team')} did not change, and {'was' if kept == 1 else 'were'} not built again.")
    start = f"\n{len(ready)} of {count(total, 'team')} ready"
    if not unsettled:
        following = command_line([program, "tournament", from_here(prepared.folder)])
        return [*lines, f"{start}{'; the others will fail every test' if failing else ''}. Next: {following}"]
    lines.append(f"{start}.")
    lines += [f"These will fail every test: {safe(', '.join(failing))}"] if failing else []
    lines.append(f"These need a decision from you, and have no mark yet: {safe(', '.join(unsettled))}")
    return [*lines, "Next: do what each of their rows says, and run this command again."]
