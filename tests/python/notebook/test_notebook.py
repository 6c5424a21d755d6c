"""Displays, tables and charts, and a real kernel."""

import io
import pickle
import re
import shutil
import sys

import nbformat
import pandas as pd
import pytest
from jupyter_client.manager import start_new_kernel
from matplotlib.figure import Figure
from nbclient import NotebookClient
from pages import AWKWARD, AWKWARD_NAME, MARKUP, Shown, made_up_run
from projects import AMPLE, EXAMPLES, FAILING, PASSING, ROOT, is_running, pids_in, script

import gantlet

WIDGET = "application/vnd.jupyter.widget-view+json"
MIXED = {
    "p/a/good.sh": PASSING,
    "p/a/wrong.sh": FAILING,
    "p/b/crash.sh": script("kill -SEGV $$", "ok"),
    "p/b/later.sh": "#//SKIP:later\n",
}


class Kernel:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def until(self, wanted):
        """The messages up to the first that is wanted."""
        messages = []
        while not messages or not wanted(messages[-1]):
            messages.append(self.client.get_iopub_msg(timeout=AMPLE))
        return messages

    def finish(self, cell):
        def ends(message):
            return message["parent_header"].get("msg_id") == cell and message["content"] == {"execution_state": "idle"}

        return self.until(ends)

    def run(self, code):
        return self.finish(self.client.execute(code))


def contents(messages, kind):
    return [message["content"] for message in messages if message["msg_type"] == kind]


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    """A `python3` kernel that the user has registered could be another Python."""
    for name in "JUPYTER_DATA_DIR", "IPYTHONDIR":
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))


@pytest.fixture
def kernel(folder):
    manager, client = start_new_kernel(cwd=folder.root)
    yield Kernel(manager, client)
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_displays_hold_users_text_as_text_and_no_script(folder):
    project = gantlet.load(folder.suite({AWKWARD_NAME: AWKWARD}, testedExecutablePaths={"<img>": "/bin/sh"}).config)
    run = project.run()
    for shown in map(Shown, [run, run.results[0]]):
        assert f"{MARKUP}ESCNUL\\xffé" in shown.text and "<b>ok</b>" in shown.text
        assert {"table", "del", "ins"} <= shown.tags
    assert "<img>" in Shown(project).text and "1 test in 1 suite" in Shown(project).text
    for shown in map(Shown, [project, run, run.results[0]]):
        assert not shown.tags & {"script", "img"} and shown.html.replace("\n", "").isprintable()
        assert "mathjax_ignore" in shown.html


def test_displays_are_capped_and_say_where_the_rest_is(folder):
    run = made_up_run(folder.root / "run", [{"marker": "FAIL"}] * 500, [("s", "broke")] * 7)
    assert "480 more failures in run.failures" in Shown(run).text and "2 more fatal errors" in Shown(run).text
    flood = script("head -c 100000 /dev/zero | tee /dev/stderr", "ok")
    project = gantlet.load(folder.suite({f"p/{n}/flood.sh": flood for n in range(25)}).config)
    assert "5 more suites in project.cases" in Shown(project).text
    assert len(Shown(project.run()).html) < 200_000


def test_an_unfinished_run_and_a_project_that_lost_its_tests_display(folder):
    project = gantlet.load(folder.suite({"p/slow.sh": script("sleep 60")}).config)
    with project.start() as execution:
        assert "Running no results, of 1 planned" in Shown(execution.run).text
    assert "1 cancelled" in Shown(execution.run).text
    shutil.rmtree(folder.root / "tests")
    with pytest.raises(gantlet.ConfigError) as caught:
        project.run()
    assert "0 tests" in Shown(project).text and caught.value.problems[0].message in Shown(project).text


def test_the_frame_has_a_row_a_result_and_real_types(folder):
    frame = folder.suite(MIXED).run().to_pandas()
    columns = ["id", "status", "passed", "cause", "exit_status", "signal"]
    assert frame[columns].astype(object).where(frame.notna(), None).values.tolist() == [
        ["p/a/good.sh", "pass", True, None, 0, None],
        ["p/a/wrong.sh", "fail", False, "mismatch", 0, None],
        ["p/b/crash.sh", "fail", False, "signal", None, "SIGSEGV"],
        ["p/b/later.sh", "skip", False, "skipped", None, None],
    ]
    assert (frame.duration_ms > 0).tolist() == frame.duration_ms.notna().tolist() == [True, True, True, False]
    types = {"id": "string", "status": "category", "passed": "bool", "duration_ms": "float64", "exit_status": "Int64"}
    empty = made_up_run(folder.root / "run", []).to_pandas()
    for table in frame, empty, pd.concat([frame, folder.run("p/a/good.sh").to_pandas()]):
        assert {name: str(table[name].dtype) for name in types} == types
    documented = (ROOT / "docs/notebooks.md").read_text()
    assert [name for name in frame if f"`{name}`" not in documented] == []


def drawn(run, by=None):
    """Each bar's name, and where each status starts and how long it is."""
    ax = run.plot(by, ax=Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    bars = {stack.get_label(): [(bar.get_x(), bar.get_width()) for bar in stack] for stack in ax.containers}
    return [label.get_text() for label in ax.get_yticklabels()], bars


def test_the_plot_stacks_each_groups_statuses(folder):
    stacks = {"passed": [(0, 1), (0, 0)], "failed": [(1, 1), (0, 1)], "skipped": [(2, 0), (1, 1)]}
    assert drawn(folder.suite(MIXED).run()) == (["p/a", "p/b"], stacks)
    run = folder.suite(MIXED, testedExecutablePaths={"$x^$": "/bin/sh", "mute": "/bin/true"}).run()
    assert drawn(run)[0] == ["$x^$/shell", "mute/shell"]
    with pytest.raises(ValueError, match="did you mean `suite`"):
        run.plot("suites")


def test_the_plot_of_a_vast_run_keeps_the_worst_groups_and_of_an_empty_one_is_empty(tmp_path):
    changes = [{"marker": "FAIL" if n == 70 else "PASS", "suite": f"s{n}", "executable": None} for n in range(99)]
    run = made_up_run(tmp_path / "run", changes)
    names, _ = drawn(run)
    assert (names[0], len(names)) == ("s70", 40)
    assert drawn(run, "executable")[0] == ["(none)"]
    assert drawn(made_up_run(tmp_path / "empty", [])) == ([], {})


@pytest.mark.parametrize(("method", "package"), [("to_pandas", "pandas"), ("plot", "matplotlib")])
def test_a_missing_extra_says_what_to_install(folder, monkeypatch, method, package):
    for name in [name for name in sys.modules if name.startswith((package, "gantlet.notebook."))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=rf"(?s)needs {package}.*pip install .*{package}") as caught:
        getattr(folder.suite(MIXED).run(), method)()
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_outside_a_kernel_there_is_no_bar_and_displays_need_no_extra(folder):
    code = """
import sys, IPython, gantlet
IPython.InteractiveShell.instance()
gantlet.run("config.json")._repr_html_()
print({"tqdm", "pandas", "matplotlib", "ipywidgets"} & set(sys.modules))
"""
    assert folder.suite({"p/slow.sh": script("sleep 0.7")}).python(code) == "set()\n"


def test_the_example_notebook_and_the_manuals_examples_run(tmp_path):
    examples = shutil.copytree(EXAMPLES, tmp_path / "examples")
    notebook = nbformat.read(examples / "notebook.ipynb", 4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    manual = re.findall(r"```python\n(.*?)```", (ROOT / "docs/notebooks.md").read_text(), re.S)
    assert manual
    notebook.cells += map(nbformat.v4.new_code_cell, manual)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": examples}}).execute()
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    html = "".join(output.get("text/html", "") for output in outputs)
    assert "8 passed, 2 failed" in html and "<del>512</del>" in html and "<ins>64</ins>" in html
    assert any("image/png" in output for output in outputs)


def test_a_kernel_shows_a_live_bar_and_its_interrupt_ends_the_tests_and_keeps_the_run(folder, kernel):
    pids = folder.root / "pids"
    stuck = script(f"trap '' INT TERM; setsid sleep 60 & echo $! >>{pids}; echo $$ >>{pids}; wait")
    folder.suite({"p/a.sh": PASSING, "p/b.sh": stuck, "p/c.sh": PASSING})
    cell = kernel.client.execute("import gantlet; project = gantlet.load('config.json'); project.run(jobs=1)")
    before = kernel.until(lambda message: "1/3" in str(message["content"].get("data", {}).get("state")))
    [bar] = contents(before, "display_data")
    assert WIDGET in bar["data"]
    children = pids_in(pids, 2)
    kernel.manager.interrupt_kernel()
    after = kernel.finish(cell)
    assert not any(map(is_running, children))
    [error], [cleared] = contents(after, "error"), contents(after, "update_display_data")
    assert error["ename"] == "Interrupted" and len(error["traceback"]) == 1 and "last_run" in error["traceback"][0]
    assert (cleared["transient"], cleared["data"]) == (bar["transient"], {"text/plain": ""})
    [partial] = contents(kernel.run("project.last_run"), "execute_result")
    assert "Interrupted</b> 1 passed, 2 cancelled" in partial["data"]["text/html"]
    [again] = contents(
        kernel.run("import sys; sys.last_value.run.interrupted, project.run('p/c.sh').ok"), "execute_result"
    )
    assert again["data"]["text/plain"] == "(True, True)"


def test_a_kernels_bar_can_be_refused_and_is_text_without_widgets(folder, kernel):
    folder.suite({"p/slow.sh": script("sleep 0.8")})
    quiet = kernel.run("import gantlet; gantlet.run('config.json', progress=False);")
    assert [message["msg_type"] for message in quiet if message["msg_type"] != "status"] == ["execute_input"]
    plain = kernel.run("import sys; sys.modules['ipywidgets'] = None; gantlet.run('config.json');")
    text = "".join(stream["text"] for stream in contents(plain, "stream"))
    assert "0/1 tests" in text and "Warning" not in text
