"""The page, and the replies that only it asks for."""

from __future__ import annotations

from starlette.responses import HTMLResponse

from .. import _core
from .._views.pages.templates import TEMPLATES, asset, call_macro, script_hash
from ._configs import Config
from ._messages import encoded

STYLES, SCRIPTS = ["parts.css", "report.css", "serve.css"], ["theme.js", "serve.js"]
RESTRICTIONS = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
POLICY = (
    f"{RESTRICTIONS}; img-src data:; connect-src 'self'; script-src {' '.join(map(script_hash, SCRIPTS))}; "
    f"style-src {' '.join(map(script_hash, STYLES))}"
)


def shell() -> HTMLResponse:
    """The page itself. It holds nothing from any config, so it needs no token."""
    html = TEMPLATES.get_template("serve.html").render(styles=map(asset, STYLES))
    return HTMLResponse(html, headers={"Content-Security-Policy": POLICY})


def choices(config: Config) -> dict[str, object]:
    def toolchain(name: str) -> dict[str, object]:
        reads_input = any(step.reads_input for step in config.service.steps(name))
        targets = [
            {"name": target.name, "comment": target.comment, "readsInput": reads_input and not target.feeds_itself}
            for target in config.service.targets
            if name in target.toolchains
        ]
        return {"name": name, "targets": targets}

    return {
        "name": config.name,
        "executables": config.service.executables,
        "toolchains": list(map(toolchain, config.service.toolchains)),
        "examples": [{"name": name, "target": test.target} for name, test in config.tests.items()],
    }


def example(test: _core.PublishedTest) -> dict[str, str]:
    """The fields that post the test. What its directives state is left out, so that editing them has an effect."""
    stdin, expected = encoded(test.stdin * test.has_stdin_file), encoded(test.expected * test.has_expected_file)
    return {"test_contents": encoded(test.source), "stdin": stdin, "expected_output": expected}


def may_lack_only_a_newline(result: _core.Result, expected: bytes) -> bool:
    """Whether the program failed, and its output lacks the last newline that was expected."""
    lacks_it = expected.endswith(b"\n") and expected != b"\n" and result.actual[-1:] not in (b"", b"\n")
    return result.status == "fail" and lacks_it and (result.cause == "mismatch" or result.actual == expected[:-1])


def ran(result: _core.Result, states_output: bool) -> dict[str, str]:
    # A program that is only being tried out has not failed by printing something.
    is_judged = states_output or result.cause not in (None, "mismatch", "rejected")
    return {"html": call_macro("posted.html", "outcome", result, is_judged)}
