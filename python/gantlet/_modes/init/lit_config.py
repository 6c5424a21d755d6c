"""What a lit config sets, read from its syntax. Each statement that would take running it is noted and passed over."""

from __future__ import annotations

import ast
import copy
import os
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from ..._util.errors import problem
from ..._util.text import from_here
from .constants import FAULTS, Named, Record, Scope, Unknown, Vague, applied, combined, unknown_in
from .draft import Draft, read_bytes

CALLERS_PATH = Vague("\ue000")
MOST_STATEMENTS = 20_000
# Each setting that bears on verdicts, and what to do if it cannot be read.
FIXES = {
    "suffixes": "name the tests with `include`",
    "excludes": "leave files out with `exclude`",
    "substitutions": "if the tests use it, add it to `substitutions` in each target of this suite",
    "available_features": "if it holds for you, add it to `features` in each target of this suite",
    "environment": "if the tests need it, and your shell does not set it, add it to `env` in each target of this suite",
    "unsupported": "if these tests cannot run here, add their folder to `exclude`, as a path from the target's `dir`",
    "test_source_root": "check the target's `dir`",
    "test_format": "check that the tests are run by their `RUN:` lines alone",
    "maxIndividualTestTime": "set the target's `timeout`",
    "pipefail": "end a pipeline with `|| true` where it may fail",
    "recursiveExpansionLimit": "put each substitution before those that its value uses",
    "test_retry_attempts": "set the target's `retries`",
}
WITHOUT_EFFECT = re.compile(r"(lit_config\.(note|warning|error|fatal)|print|sys\.\w+\.\w+|.*OnDarwin)\(")
MENTIONS = {"tool_subst": "substitutions", "with_environment": "environment", "with_system_env": "environment"}
LISTS = ("suffixes", "excludes", "available_features", "substitutions")


def new_config() -> Record:
    config = Record("config", {**{name: [] for name in LISTS}, "environment": {"PATH": CALLERS_PATH}})
    config.fields |= {"test_source_root": None, "test_exec_root": None, "test_format": ShTest(), "root": config}
    config.fields["unsupported"] = False
    return config


def literal_key(pattern: str) -> str | None:
    r"""The text that a pattern matches, with any `\b` at its ends. None if it can match other text too."""
    # A bare dot is nearly always meant as one.
    found = re.fullmatch(r"(\\b)?((?:\\\W|[^][\\^$*+?|()])+?)(\\b)?", pattern)
    if not found or re.search(r"(?<!\\)\{[\d,]+\}", pattern):
        return None
    return (found[1] or "") + re.sub(r"\\(\W)", r"\1", found[2]) + (found[3] or "")


@dataclass
class Tool:
    """lit's `ToolSubst`."""

    key: Any
    command: Any = None
    extra_args: Any = None


@dataclass
class ShTest:
    cwd: str | None = None
    """The folder that its preamble changes to."""
    is_external: bool = False


class Reader:
    def __init__(self, draft: Draft, file: str, config: Record, loaded: list[str]) -> None:
        """`loaded` gains each file that is read."""
        self.draft, self.file, self.config, self.loaded = draft, file, config, loaded
        self.budget = MOST_STATEMENTS
        self.statement: ast.stmt = ast.Pass(lineno=1)
        functions: dict[str, Callable[..., Any]] = {
            "getattr": lambda owner, name, *_: owner.fields[name],
            "path": lambda path: applied(lambda it: it and os.path.join(os.path.dirname(file), it), path),
            "lit_config.substitute": lambda text: text,
            "lit_config.load_config": self.load,
            "lit.llvm.initialize": self.initialize,
            "lit.llvm.llvm_config.use_default_substitutions": self.use_default_substitutions,
            "lit.llvm.llvm_config.with_environment": self.with_environment,
            "lit.llvm.llvm_config.with_system_environment": lambda *_, **__: None,
            "lit.llvm.llvm_config.add_tool_substitutions": self.add_tool_substitutions,
            "lit.llvm.subst.FindTool": lambda name: name,
            "lit.llvm.subst.ToolSubst": lambda key, command=None, extra_args=None, **_: Tool(key, command, extra_args),
            **dict.fromkeys(["lit.formats.ShTest", "lit.formats.shtest.ShTest"], self.sh_test),
            **dict.fromkeys(["os.getenv", "os.environ.get"], lambda name, *_: {"PATH": CALLERS_PATH}[name]),
        }
        self.scope = Scope({"config": config, "__file__": file}, functions)

    def read(self) -> None:
        self.loaded.append(self.file)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.block(ast.parse(read_bytes(self.file)).body)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            place = f"{from_here(self.file)}:{getattr(error, 'lineno', None) or 1}"
            message = f"{place}: this cannot be read as Python: {getattr(error, 'msg', error)}"
            raise problem("syntax", message, "correct it, and save it as UTF-8") from None

    def note(self, why: str, statement: ast.stmt | None = None) -> None:
        statement = statement or self.statement
        code = ast.unparse(statement).partition("\n")[0]
        names = [name for word, name in [*zip(FIXES, FIXES, strict=True), *MENTIONS.items()] if word in code]
        fix = FIXES[names[0]] if names else "if the tests depend on it, say the same in gantlet.toml"
        self.draft.note(self.file, statement.lineno, f"{why}: {shortened(code)}", fix)

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.budget -= 1
            if self.budget < 0:
                raise ValueError(f"it takes over {MOST_STATEMENTS} steps")
            self.statement = statement
            before = dict(self.config.fields)
            try:
                self.follow(statement)
            except FAULTS:
                if self.budget < 0:
                    raise
                self.pass_over([statement], "only running this would tell its effect")
            self.settle(before)

    def follow(self, statement: ast.stmt) -> None:
        scope = self.scope
        match statement:
            case ast.Import(aliases):
                scope.names |= {alias.asname: Named(alias.name) for alias in aliases if alias.asname}
            case ast.ImportFrom(module, aliases):
                scope.names |= {alias.asname or alias.name: Named(f"{module}.{alias.name}") for alias in aliases}
            case ast.Assign(targets, value):
                found = scope.value(value)
                if isinstance(found, Unknown) and self.is_given_config(value):
                    self.note("only running this would tell its effect")
                for target in targets:
                    self.assign(target, found)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, scope.value(value))
            case ast.AugAssign(target, how, value):
                self.assign(target, combined(how, scope.value(target), scope.value(value)))
            case ast.If(test, body, otherwise):
                if isinstance(holds := scope.truth(test), bool):
                    self.block(body if holds else otherwise)
                else:
                    self.pass_over([statement], f"this depends on `{shortened(ast.unparse(test))}`")
            case ast.For(target, items, body, []) if not any(
                isinstance(node, ast.Break | ast.Continue) for node in ast.walk(statement)
            ):
                for item in list(scope.value(items)):
                    self.assign(target, item)
                    self.block(body)
            case ast.Try(body, handlers, otherwise, last):
                self.pass_over([*body, *handlers, *otherwise], "this depends on whether an exception is raised")
                self.block(last)
            case ast.Expr(ast.Call() as call):
                self.call(call)
            case ast.FunctionDef(name) | ast.ClassDef(name):
                # CMake writes a `path` at the top of each site config.
                if name != "path" or ".site." not in os.path.basename(self.file):
                    scope.names[name] = Unknown(name)
            case ast.Expr() | ast.Pass() | ast.Assert():
                pass
            case _:
                raise ValueError("not a simple statement")

    def is_given_config(self, value: ast.expr) -> bool:
        calls = [
            node for node in ast.walk(value) if isinstance(node, ast.Call) and "attr" not in ast.unparse(node.func)
        ]
        return any(ast.unparse(argument) == "config" for call in calls for argument in call.args)

    def assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.scope.names[name] = value
            case ast.Attribute(ast.Name("lit_config"), name):
                self.config.fields[name] = value
            case ast.Attribute(owner, name):
                self.scope.value(owner).fields[name] = value
            case ast.Subscript(owner, key):
                self.scope.value(owner)[self.scope.value(key)] = value
            case ast.Tuple(targets):
                for inner, part in zip(targets, value, strict=True):
                    self.assign(inner, part)
            case _:
                raise ValueError("not a simple target")

    def call(self, call: ast.Call) -> None:
        if WITHOUT_EFFECT.match(ast.unparse(call)):
            return
        owner = self.scope.value(call.func.value) if isinstance(call.func, ast.Attribute) else None
        if isinstance(call.func, ast.Attribute) and isinstance(owner, list | dict):
            sets = {"add": "append", "update": "extend", "discard": "remove"} if isinstance(owner, list) else {}
            name = sets.get(call.func.attr, call.func.attr)
            if name not in ("append", "extend", "insert", "remove", "update", "clear"):
                raise ValueError("not a simple change")
            arguments, options = self.scope.arguments(call)
            getattr(owner, name)(*arguments, **options)
            unknown_in(owner)
        elif isinstance(self.scope.compute(call), Unknown):
            raise ValueError("not a known call")

    def pass_over(self, nodes: list[Any], why: str) -> None:
        """Notes what these would have changed. The variables that they set are unknown from here on."""
        for node in (inner for outer in nodes for inner in ast.walk(outer)):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.scope.names[node.id] = Unknown(node.id)
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                if not WITHOUT_EFFECT.match(ast.unparse(node)):
                    self.note(why, node)
            elif isinstance(node, ast.Assign | ast.AugAssign | ast.Delete):
                for target in [node.target] if isinstance(node, ast.AugAssign) else node.targets:
                    found = re.match(r"(?:lit_)?config\.(\w+)|os\.environ", ast.unparse(target))
                    if found and (found[1] or "environment") in FIXES:
                        self.note(why, node)
                    elif found:
                        self.config.fields[found[1]] = Unknown(found[0])

    def settle(self, before: dict[str, Any]) -> None:
        """Takes out of the settings what the last statement put there and gantlet.toml cannot say."""
        fields = self.config.fields
        for name in FIXES:
            value = fields.get(name)
            if name in LISTS and isinstance(value, list | tuple):
                kept = [item for item in value if self.is_usable(item, is_pair=name == "substitutions")]
                fields[name] = value if isinstance(value, list) and len(kept) == len(value) else kept
            elif name == "environment" and isinstance(value, dict):
                for key in [key for key in value if not (self.is_usable(key) and self.is_usable(value[key]))]:
                    del value[key]
                value.setdefault("PATH", CALLERS_PATH)
            elif value is not before.get(name) and not self.is_settable(name, value):
                fields[name] = before.get(name)

    def is_settable(self, name: str, value: Any) -> bool:
        if name == "test_format" and isinstance(value, Unknown) and "GoogleTest" in value.source:
            self.draft.note(
                self.file, self.statement.lineno, "these tests are left out", "give each program a `binary` target"
            )
            self.config.fields["unsupported"] = True
        elif unknown := unknown_in(value):
            self.note(f"`{shortened(unknown.source)}` is not a constant")
        elif name == "unsupported" or (name, type(value)) == ("test_format", ShTest) or (name == "pipefail" and value):
            return True
        elif name in ("maxIndividualTestTime", "test_retry_attempts"):
            if type(value) in (int, float) and 0 <= value < 1e9:
                return True
            self.note("gantlet cannot use this as a number")
        elif name == "test_source_root":
            return self.is_usable(value)
        else:
            self.note("gantlet has no such setting")
        return False

    def is_usable(self, item: Any, is_pair: bool = False) -> bool:
        if unknown := unknown_in(item):
            self.note(f"`{shortened(unknown.source)}` is not a constant")
            return False
        parts = item if is_pair and isinstance(item, tuple | list) else [item]
        if len(parts) != 1 + is_pair or not all(map(is_text, parts)):
            self.note("this is not text")
        elif is_pair and literal_key(str(item[0])) is None:
            self.note(f"`{item[0]}` is a regular expression, and a substitution's key is plain text")
        elif is_pair and re.search(r"\\[^\\\W]", str(item[1]).replace("\\\\", "")):
            self.note(f"the value of `{item[0]}` has an escape that lit expands")
        else:
            return True
        return False

    def load(self, config: Any, path: Any) -> None:
        file = os.path.normpath(os.path.join(os.path.dirname(self.file), path))
        if config is not self.config or file in self.loaded or not os.path.isfile(file):
            raise ValueError("not a config that can be read")
        Reader(self.draft, file, config, self.loaded).read()

    def sh_test(
        self, execute_external: Any = False, extra_substitutions: Any = (), preamble_commands: Any = (), **_: Any
    ) -> Any:
        is_external = execute_external is True
        if extra_substitutions:
            self.note("its extra substitutions are left out")
        if not preamble_commands:
            return ShTest(None, is_external)
        if unknown := unknown_in(preamble_commands):
            return unknown
        if found := re.fullmatch(r"cd (/[^\s;&|%$'\"]*)", "\n".join(preamble_commands)):
            return ShTest(found[1], is_external)
        self.note("its preamble is left out")
        return ShTest(None, is_external)

    def initialize(self, *_: Any) -> None:
        fields = self.config.fields
        triples = [f"target={fields['target_triple']}"] if isinstance(fields.get("target_triple"), str) else []
        fields["available_features"] += ["system-linux", *triples]
        self.note("of the features that this finds, only the system and the target are carried over")

    def use_default_substitutions(self) -> None:
        self.config.fields["substitutions"].append(("%python", "python3"))
        self.add_tool_substitutions([])

    def with_environment(self, variable: Any, value: Any, append_path: bool = False) -> None:
        environment = self.config.fields["environment"]
        if not append_path:
            environment[variable] = value
            return
        folders = [str(it) for it in (value if isinstance(value, list | tuple) else [value]) if self.is_usable(it)]
        earlier = str(environment.get(variable, "")).split(":")
        environment[variable] = Vague(":".join(filter(None, dict.fromkeys(folders + earlier))))

    def add_tool_substitutions(self, tools: Any, search_dirs: Any = None) -> None:
        """A tool under its own name is found on PATH. A substitution for `opt` would change `mlir-opt` too."""
        folders = self.config.fields.get("llvm_tools_dir", []) if search_dirs is None else search_dirs
        self.with_environment("PATH", folders, append_path=True)
        for tool in (it if isinstance(it, Tool) else Tool(it) for it in tools):
            if not self.is_usable(tool.key):
                continue
            command = tool.command or tool.key.lstrip("%")
            command = applied(lambda first, rest: " ".join(map(str, [first, *rest])), command, tool.extra_args or [])
            if command == tool.key or (
                isinstance(command, str) and command.endswith(f"/{tool.key}") and " " not in command
            ):
                self.with_environment("PATH", os.path.dirname(command), append_path=True)
                continue
            is_word = not tool.key.startswith("%")
            self.config.fields["substitutions"].append((r"\b" * is_word + re.escape(tool.key) + r"\b", command))
            if is_word:
                self.note(f"`{tool.key}` is also replaced beside `-`, `.` or `/`, where lit leaves it")


def is_text(value: Any) -> bool:
    """No path or command can hold NUL, and no config half of a surrogate pair."""
    return isinstance(value, str | PurePosixPath) and not re.search("[\0\ud800-\udfff]", str(value))


def shortened(code: str) -> str:
    return code if len(code) <= 100 else code[:97] + "..."


def local_config(draft: Draft, file: str, parent: Record) -> Record:
    config = copy.deepcopy(parent)
    config.fields |= {"root": copy.deepcopy(parent.fields["root"]), "parent": copy.deepcopy(parent)}
    Reader(draft, file, config, []).read()
    del config.fields["parent"]
    return config
