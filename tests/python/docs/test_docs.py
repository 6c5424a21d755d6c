"""Runs the manual's examples. A page's fenced blocks run in order, in one copy of docs/examples.

| Fence                   | What happens                                                               |
| any, with `file=PATH`   | It is written to that file                                                 |
| python                  | It runs, in a namespace that the page's blocks share                       |
| pycon                   | The same, as a doctest                                                     |
| sh                      | It runs in bash, and must succeed                                          |
| console                 | Each `$ ` line runs, and must print what follows and exit with `status=` 0 |
| others, or with `norun` | Nothing                                                                    |

In expected output, `...` stands for any text. With `in=FOLDER`, commands run in that folder.
"""

import doctest
import re
import shutil
import subprocess

import pytest
from projects import BIN, EXAMPLES, ROOT, Folder

FENCE = re.compile(r"^```(\w*)(.*)\n((?s:.*?))^```$", re.M)
RUNNABLE = re.compile(r"^```(python|pycon|sh|console)\b(?!.*(norun|file=))", re.M)
PAGES = sorted(path.name for path in (ROOT / "docs").glob("*.md") if RUNNABLE.search(path.read_text("utf-8")))
README = ROOT / "README.md"
LINK = re.compile(r"\]\(([^\s()#:]*)(?:#([^\s()]*))?\)")


def prose_of(path):
    return FENCE.sub("", path.read_text("utf-8"))


def anchors_of(path):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(path), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(path):
    links = ((path.parent / (file or path.name), anchor) for file, anchor in LINK.findall(prose_of(path)))
    return [(to.name, anchor) for to, anchor in links if not to.exists() or (anchor and anchor not in anchors_of(to))]


class Page:
    def __init__(self, folder):
        self.folder, self.names = folder, {"__name__": "__main__"}

    def run(self, text):
        """Returns how many blocks ran."""
        ran = 0
        for language, words, code in FENCE.findall(text):
            options = {key: value for key, _, value in (word.partition("=") for word in words.split())}
            if "file" in options:
                self.folder.write({options["file"]: code})
            elif "norun" not in options and hasattr(self, f"run_{language}"):
                self.cwd = self.folder.root / options.pop("in", "")
                getattr(self, f"run_{language}")(code, **options)
                ran += 1
        return ran

    def run_python(self, code):
        exec(code, self.names)

    def run_pycon(self, code):
        test, said = doctest.DocTestParser().get_doctest(code, self.names, "example", None, 0), []
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        failed, tried = runner.run(test, out=said.append, clear_globs=False)
        assert tried and not failed, "".join(said)
        self.names = test.globs

    def run_sh(self, code, status=0):
        done = self.folder.cli(
            "-eo", "pipefail", "-c", code, program=shutil.which("bash"), stderr=subprocess.STDOUT, cwd=self.cwd
        )
        assert done.returncode == int(status), f"{code}\n{done.stdout}"
        return done.stdout

    def run_console(self, code, status=0):
        before, *commands = re.split(r"^\$ ", code, flags=re.M)
        assert not before, "a console block starts with a command"
        for command, _, expected in (command.partition("\n") for command in commands):
            shown = self.run_sh(command, status)
            assert doctest.OutputChecker().check_output(expected, shown, doctest.ELLIPSIS), f"$ {command}\n{shown}"


@pytest.fixture
def page(tmp_path, monkeypatch):
    examples = shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(examples)
    monkeypatch.syspath_prepend(examples)
    return Page(Folder(examples))


@pytest.mark.parametrize("name", PAGES)
def test_the_examples_run_as_shown(page, name):
    assert page.run((ROOT / "docs" / name).read_text("utf-8"))


@pytest.mark.extra_tools
def test_the_java_assignment_runs_as_shown(page):
    # Only Debian has JUnit 5 where the example looks for it.
    section = (ROOT / "docs/course.md").read_text("utf-8").partition("## Java")[2]
    assert page.run(section.replace(" norun junit", ""))


def test_the_readmes_examples_run_as_shown(page):
    # The commands above this section install the project and run these tests.
    assert page.run(README.read_text("utf-8").partition("## Try it")[2])


def test_the_site_builds_with_every_page_in_its_sidebar_and_its_search(tmp_path):
    # A page that the index leaves out gives a warning.
    command = [BIN / "sphinx-build", "--quiet", "--fail-on-warning", ROOT / "docs", tmp_path / "site"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "triage" in (tmp_path / "site/searchindex.js").read_text("utf-8")


def test_every_link_leads_to_a_file_and_a_heading():
    broken = {path.name: broken_links(path) for path in [README, *(ROOT / "docs").glob("*.md")]}
    assert not {name: links for name, links in broken.items() if links}


def test_a_broken_link_is_caught(folder):
    folder.write(
        {"a.md": "# One, `two`\n```sh\n# no\n```\n[x](#one-two) [x](a.md#no) [x](b.md) [x](https://example.org)"}
    )
    assert broken_links(folder.root / "a.md") == [("a.md", "no"), ("b.md", "")]


@pytest.mark.parametrize(
    "block",
    ["python\nassert False", "pycon\n>>> 1\n2", "sh\nfalse\ntrue", "console\n$ echo 1\n2", "console status=1\n$ true"],
)
def test_a_wrong_example_is_caught(page, block):
    with pytest.raises(AssertionError):
        page.run(f"```{block}\n```\n")
