"""A project further up never runs in the place of a nearer config."""

import json

import pytest
from projects import PASSING, SHELL
from targets import FILES, declare

JSON = json.dumps({"testDir": "tests", "testedExecutablePaths": {"sh": "sh"}, "toolchains": {"a": [SHELL]}})


@pytest.fixture
def sub(folder):
    declare(folder, FILES, {"tests/outer": "", "sub/tests/p/inner": PASSING})
    return folder.root / "sub"


@pytest.mark.parametrize("start", [".", "tests/p"])
@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("c.json", JSON, "utf-8"),
        ("c.JSON", JSON, "utf-16"),
        ("c.json.txt", JSON, "utf-8"),
        ("gantlet.toml", FILES, "utf-16"),
        ("Gantlet.toml", FILES, "utf-8"),
        ("other.toml", FILES, "utf-8-sig"),
    ],
    ids=lambda value: value[:12],
)
def test_the_nearer_config_is_used(folder, sub, start, name, text, encoding):
    (sub / name).write_bytes(text.encode(encoding))
    assert folder.cli("list", cwd=sub / start).stdout == folder.cli("list", "inner", cwd=sub / start).stdout
    assert folder.cli("list", cwd=sub / start).stdout == "p/inner\n"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("c.json", JSON.encode("utf-16-be"), "not UTF-8"),
        ("c.json", JSON.encode("utf-32"), "not UTF-8"),
        ("c.json", JSON.replace("test", "tset").encode(), "`testDir` is missing"),
        ("gantlet.toml.txt", FILES.encode(), "gantlet.toml.txt is not a config"),
        ("gantlet.toml", None, "cannot read"),
        ("c.json", None, "cannot read"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_one_that_cannot_be_used_is_refused(folder, sub, name, content, cause):
    if content is None:
        (sub / name).symlink_to("gone")
    else:
        (sub / name).write_bytes(content)
    assert cause in folder.refused(cwd=sub) and cause in folder.refused(cwd=sub / "tests")


def test_other_tools_files_are_passed_over(folder, sub):
    folder.write({"sub/package.json": '{"name": "x"}', "sub/Cargo.toml": "[[test]]\n[profile.test]\nopt-level = 1\n"})
    assert folder.cli("list", cwd=sub).stdout == "outer\n"


def test_a_path_from_the_projects_own_folder_means_its_test(folder):
    declare(folder, FILES + 'exclude = "*.json"', {"tests/a": "", "tests/old.json": JSON})
    assert folder.cli("list", "tests/a").stdout == "a\n"
