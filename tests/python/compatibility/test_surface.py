"""The public surface is a promise, and `tests/public-surface.txt` lists it.

A line that is new there is a new promise. One that changes or goes breaks a user. `GANTLET_BLESS=1` rewrites the file.
"""

import argparse
import dataclasses
import importlib
import inspect
import json
import os
import pkgutil
import re
from unittest.mock import Mock

import pytest
import tomli
from projects import ROOT

import gantlet
from gantlet import _core
from gantlet._command.exit import Exit
from gantlet._dragon_runner.scripts.command import SCRIPTS
from gantlet._pytest import options as pytest_options
from gantlet.cli._modes import MODES, parser_of
from gantlet.reporters.registry import BUILT_IN, ENTRY_POINTS
from gantlet.serve import _app

PINNED = ROOT / "tests/public-surface.txt"
IS_BLESSING = os.environ.get("GANTLET_BLESS") == "1"
# Their constructors take gantlet's own insides.
MADE_BY_GANTLET = {"Class", "Execution", "Grade", "Grades", "Gradebook", "Project", "Run", "Submission"}
PROTOCOLS = {"__contains__", "__enter__", "__getitem__", "__iter__", "__len__", "__next__"}
RUST = ["lib.rs", "test_vectors/mod.rs", "test_vectors/failure.rs", "hosted/registry.rs", "vector/output.rs"]
NO_KEY = "z" * 20


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([one.replace(annotation=one.empty) for one in parameters if one.name != "self"]))


def members(kind):
    found = {field.name: None for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("gantlet"):
            found |= vars(base)
            if getattr(_core, base.__name__, None) is not base:
                found |= dict.fromkeys(set(re.findall(r"self\.(\w+)", inspect.getsource(base))) - found.keys())
    return {name: found[name] for name in sorted(found) if not name.startswith("_") or name in PROTOCOLS}


def python():
    inner = [f"gantlet.{one.name}" for one in pkgutil.iter_modules(gantlet.__path__) if not one.name.startswith("_")]
    for module in map(importlib.import_module, ["gantlet", *inner]):
        own = (name for name, value in vars(module).items() if not (name.startswith("_") or inspect.ismodule(value)))
        for name in sorted(getattr(module, "__all__", own)):
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if not inspect.isclass(value):
                yield path + signature(value)
                continue
            yield path + signature(value.__init__) if is_made_by_users(value) else path
            for name, member in members(value).items():
                yield f"  .{name}{signature(member) if inspect.isfunction(member) else ''}"
    defaults = {"switch": False, "list": (), "pairs": ()}
    yield from sorted(f"**options: {option.name}={defaults.get(option.kind)!r}" for option in _core.run_options())


def is_made_by_users(kind):
    return inspect.isfunction(kind.__init__) and kind.__name__ not in MADE_BY_GANTLET


def spelling(action):
    words = "|".join(action.option_strings)
    return f"{words} {action.metavar or action.dest}".strip() if action.nargs != 0 else words


def command_line():
    yield from tomli.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    for command in [*MODES, *(f"script {name}" for name in SCRIPTS)]:
        actions = parser_of("gantlet", *command.split())._actions
        actions = sorted(actions, key=lambda one: one.option_strings[-1:])
        yield f"gantlet {command}"
        yield from (f"  {spelling(one)}" for one in actions if one.help != argparse.SUPPRESS and one.dest != "help")
    yield from (f"exit {status}: {name}" for name, status in vars(Exit).items() if name.isupper())
    yield f"reporters: {' '.join(BUILT_IN)}"
    yield f"entry points: {ENTRY_POINTS}"


def pytest_plugin():
    parser = Mock()
    pytest_options.declare(parser)
    yield from (call.args[0] for call in parser.getgroup().addoption.call_args_list)
    yield from (f"ini {call.args[0]}" for call in parser.addini.call_args_list)
    plugin = vars(importlib.import_module("gantlet.pytest_plugin"))
    yield from (f"fixture {name}" for name in plugin if name.startswith("gantlet_"))


def schema_keys(schema, path):
    if keys := schema.get("properties"):
        yield f"{path or 'top'}: {' '.join(sorted(keys))}"
    inner = [(f".{key}", keys[key]) for key in sorted(keys or ())]
    inner += [(".*", schema.get("additionalProperties")), ("[]", schema.get("items"))]
    inner += [("", one) for word in ("anyOf", "oneOf") for one in schema.get(word, ())]
    for step, one in inner:
        if isinstance(one, dict):
            yield from schema_keys(one, (path + step).lstrip("."))


def offered(helps):
    """The keys that a table takes, as gantlet lists them for one that it does not know."""
    [listing] = [text for text in helps if text.startswith("use one of")]
    return " ".join(sorted(re.findall("`(.*?)`", listing)))


def refused_keys(read, data):
    with pytest.raises(gantlet.ConfigError) as refusal:
        read(data)
    return offered(problem.help for problem in refusal.value.problems if NO_KEY in problem.message)


def json_keys(folder):
    remark = {f"_{NO_KEY}": 0}
    for place, keys in ("top", remark), ("toolchains.*[]", {"steps": [{"exe": "$EXE", "args": []} | remark]}):
        warnings = gantlet.load(folder.suite({"p/a": ""}, **keys).config).warnings
        yield f"{place}: {offered(warning.help for warning in warnings)}"


def policy_keys():
    for place in "top points weights exclude[] late late.rules[] override[] perf feedback".split():
        data = {NO_KEY: 0}
        for key in reversed(place.split(".") if place != "top" else []):
            data = {key.removesuffix("[]"): [data] if key.endswith("[]") else data}
        yield f"{place}: {refused_keys(lambda text: _core.Policy.from_text('a.json', text), json.dumps(data))}"


def manifest_keys(folder):
    for place in "top", "vector", "expected":
        folder.write({"v/one/manifest.toml": f"{NO_KEY} = 0" if place == "top" else f"{place}.{NO_KEY} = 0"})
        yield f"{place}: {offered([gantlet.vectors.run_vector(folder.root / 'v/one', folder.root / 'v', str).help])}"


def directives():
    return re.findall(r'^    \("([A-Z_:]+)", Kind::', (ROOT / "src/discover/directives/mod.rs").read_text(), re.M)


def routes(monkeypatch):
    starlette = Mock()
    monkeypatch.setattr(_app, "Starlette", starlette)
    _app.Routes(*(Mock(origins=[]) for _ in inspect.signature(_app.Routes).parameters)).app()
    for route in starlette.call_args.kwargs["routes"]:
        if not route.path.startswith("/_"):
            yield f"{' '.join(sorted(route.methods - {'HEAD'}))} {route.path}"


def rust():
    for name in RUST:
        source = (ROOT / "src" / name).read_text()
        for indent, item in re.findall(r"^( *)((?:pub use [^;]*|pub [^{;]*|impl[^{]*))", source, re.M):
            # Users can reach neither.
            if item not in ("impl TemporaryPaths ", "pub mod fuzzing"):
                yield indent[:2] + " ".join(item.split()).replace("( ", "(").replace(", )", ")")
    yield f"features: {' '.join(tomli.loads((ROOT / 'Cargo.toml').read_text())['features'])}"


def test_the_public_surface_is_the_promised_one(folder, monkeypatch):
    sections = {
        "Python": python(),
        "The command line": command_line(),
        "pytest": pytest_plugin(),
        "gantlet.toml": schema_keys(json.loads((ROOT / "docs/gantlet.schema.json").read_text()), ""),
        "The JSON config": json_keys(folder),
        "A policy": policy_keys(),
        "A vector's manifest": manifest_keys(folder),
        "Directives": directives(),
        "Routes": routes(monkeypatch),
        "Rust": rust(),
    }
    text = "\n".join("\n".join([f"# {title}", *lines, ""]) for title, lines in sections.items())
    if IS_BLESSING:
        PINNED.write_text(text)
    assert text == PINNED.read_text()
