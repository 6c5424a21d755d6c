"""A pytest plugin that logs each case as it starts and ends. PYTEST_DONT_REWRITE"""

import json
import os
import pdb  # noqa: F401 (pytest imports it late, when a handed-in `code.py` could replace a part of it)
import re
import sys
import time
import traceback

import pytest
from _pytest.reports import CollectReport

HERE = os.path.dirname(__file__)
with open(os.path.join(HERE, "settings.json"), encoding="utf-8") as file:
    SETTINGS = json.load(file)
TOP = os.path.realpath(SETTINGS["top"] or os.getcwd())
PROVIDED = {os.path.join(TOP, place) for place in SETTINGS["provided"]}
LOG = os.open(SETTINGS["log"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
PROCESS = os.getpid()
# The core keeps less than this of any text.
MOST = 70_000

cases = {}
starts = []


def log(event, **facts):
    if os.getpid() == PROCESS:
        line = json.dumps({"event": event, **facts}, ensure_ascii=False)
        os.write(LOG, line.encode("utf-8", "replace") + b"\n")


def forget(variable, ours, separator):
    """A test that runs Python or pytest itself gets none of this."""
    value = os.environ.pop(variable, "")
    rest = value.replace(ours, "", 1).strip(separator)
    if rest:
        os.environ[variable] = rest


forget("PYTEST_PLUGINS", __name__, ",")
forget("PYTEST_ADDOPTS", "-p no:gantlet", " ")
forget("PYTHONPATH", HERE, ":")
log("loaded")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests():
    for finder in [finder for finder in sys.meta_path if type(finder).__name__ == "KeepOut"]:
        finder.end()


@pytest.hookimpl(trylast=True)
def pytest_configure(config):
    config.option.continue_on_collection_errors = True
    # With less, pytest cuts an assertion's message short.
    config.option.verbose = max(config.option.verbose, 2)
    if config.option.tbstyle in ("auto", "no"):
        config.option.tbstyle = "short"


def is_foreign(path):
    real = os.path.realpath(path)
    return SETTINGS["is_strict"] and real.startswith(TOP + os.sep) and real not in PROVIDED


@pytest.hookimpl(hookwrapper=True)
def pytest_collect_file(parent):
    found = yield
    # Before pytest 7 a node has only `fspath`.
    paths = [getattr(node, "path", None) or node.fspath for node in found.get_result()]
    if paths and is_foreign(paths[0]):
        found.force_result([])
        if parent.session.isinitpath(paths[0]):
            place = os.path.relpath(paths[0], TOP)
            log("unloadable", message=f"{place} is not one of the files that the course provides")


def pytest_exception_interact(call, report):
    if report.when != "collect":
        return
    error = call.excinfo.value
    if isinstance(error, pytest.Collector.CollectError):
        error = error.__cause__ or error
    log_unloadable(error)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    """pytest itself would end with an internal error if a file exits as it is imported."""
    made = yield
    if made.excinfo and isinstance(made.excinfo[1], SystemExit):
        said = "The file exits as it is imported."
        log_unloadable(made.excinfo[1], said + "\n")
        made.force_result(CollectReport(collector.nodeid, "failed", said, []))


def log_unloadable(error, remark=""):
    # The tests' own lines are left out, since they may be hidden.
    frames = traceback.extract_tb(error.__traceback__)
    frames = [one for one in frames if one.filename.startswith(TOP + os.sep) and one.filename not in PROVIDED]
    lines = [*traceback.format_list(frames[-10:]), *traceback.format_exception_only(type(error), error), remark]
    log("unloadable", message="".join(lines)[-MOST:])


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    done = set(SETTINGS["done"])
    items[:] = [item for item in items if item.nodeid not in done]
    log("collected")


def pytest_runtest_logstart(nodeid):
    # These are the names that pytest gives a case in its XML.
    start, bracket, parameters = nodeid.partition("[")
    path, *names = start.split("::")
    *classes, name = [(path[:-3] if path.endswith(".py") else path).replace("/", "."), *names]
    cases[nodeid] = {"class": ".".join(classes), "name": name + bracket + parameters, "seconds": 0}
    starts.append(time.monotonic())
    log("start", id=nodeid, after=starts[-1] - starts[0], case=cases[nodeid])


def tidy(text):
    """pytest shows a function by its address, which differs in each run, and then explains that on another line."""
    text = re.sub(r"\n[E +]*where <function [^\s>]+ at 0x\w+> = .*", "", text[:MOST])
    return re.sub(r"<function ([^\s>]+) at 0x\w+>", r"\1", text)


def pytest_runtest_logreport(report):
    case = cases.get(report.nodeid)
    if case is None:
        return
    case["seconds"] += report.duration
    case["has_run"] = case.get("has_run") or report.when == "call"
    if report.failed:
        crash = getattr(report.longrepr, "reprcrash", None)
        if case.get("state") != "failed":
            case.update(state="failed", message=tidy(crash.message) if crash else "", detail="")
        case["detail"] = (case["detail"] + tidy(report.longreprtext) + "\n")[:MOST]
        case.update(stdout=report.capstdout[:MOST], stderr=report.capstderr[:MOST])
    elif report.skipped and "state" not in case:
        if isinstance(report.longrepr, tuple):
            case.update(state="skipped", message=report.longrepr[2][:MOST])
        else:
            case.update(state="skipped", message="it is expected to fail", detail=tidy(report.longreprtext))


def pytest_runtest_logfinish(nodeid):
    case = cases.pop(nodeid)
    if not case.pop("has_run", False):
        case.setdefault("state", "skipped")
    log("end", id=nodeid, case=case)
