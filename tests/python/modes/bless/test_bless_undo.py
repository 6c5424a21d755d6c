"""No blessing loses an answer: the change is shown, the old file is kept, and one command puts it back."""

import re
import shlex
import shutil
import signal

import pytest
from projects import AMPLE, ROOT, Folder, hanging, pids_in, tree_of
from targets import FILES, declare

import gantlet

BY_HAND = "#CHECK:by-hand\n"
PRINTS = 'printf %s "$WORD"\n'
VECTOR = {"manifest.toml": "", "in": "", "expected-output/stdout.snap": "by-hand"}
VECTORS = "from gantlet.vectors import *\ndef test_it():\n for v in discover_vectors('v'): run_vector(v, 'v', str)\n"


@pytest.fixture
def project(folder, monkeypatch):
    monkeypatch.setenv("WORD", "first")
    tests = {"tests/a": PRINTS + BY_HAND, "tests/b": f"{PRINTS}#CHECK_FILE:b.out\n", "tests/b.out": "by-hand"}
    vectors = {f"v/{vector}/{name}": text for vector in "xy" for name, text in VECTOR.items()}
    return declare(folder, FILES, tests | vectors | {"tests/binary": "printf '\\0'\n", "test_it.py": VECTORS})


def undo(folder, *words, status=0):
    done = folder.cli("bless", "--undo", *words)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def answers(folder):
    return {name: data for name, data in tree_of(folder.root).items() if name.startswith(("tests/", "v/"))}


@pytest.mark.parametrize(
    ("program", "words", "env"),
    [
        ("gantlet", ["bless"], {}),
        ("gantlet", ["review"], {}),
        ("python", ["-c", "import gantlet; gantlet.load('.').bless()"], {}),
        ("python", ["-c", "import gantlet, test_it; test_it.test_it()"], {"GANTLET_BLESS": "1"}),
        ("pytest", ["--gantlet-bless"], {}),
        ("pytest", ["test_it.py", "-n1"], {"GANTLET_BLESS": "1"}),
    ],
)
def test_each_way_to_bless_shows_the_change_and_a_command_that_undoes_it(project, program, words, env):
    before = answers(project)
    done = project.cli(*words, program=program, env=env, typed="a\na\na\n")
    said = done.stdout + done.stderr
    assert answers(project) != before and re.search(r"^- \d \| .*by-hand", said, re.M), said
    for command in set(re.findall(r"^To undo: gantlet (.*)", said, re.M)):
        assert project.cli(*shlex.split(command)).returncode == 0
    assert answers(project) == before


def test_a_vector_of_a_config_is_put_back(project):
    before = answers(declare(project, "[test.v]\nvectors = 'v'\ncommand = ['echo']"))
    assert "2 blessed" in project.cli("bless").stdout
    assert undo(project).count("put back v/") == 2 and answers(project) == before


def test_blessings_are_undone_one_by_one(project):
    states = []
    for word in "first", "second", "third":
        states.append(answers(project))
        assert project.cli("bless", env={"WORD": word}).returncode == 0
    project.write({"tests/unsteady": "echo $$\n"}).cli("bless", "unsteady")
    (project.root / "tests/unsteady").unlink()
    for state in reversed(states):
        undo(project)
        assert answers(project) == state
    assert "no blessing to undo" in project.refused("bless", "--undo")


def test_a_vector_that_one_process_blesses_twice_takes_two_undos(project, capfd):
    root, snapshot = project.root / "v", project.root / "v/x/expected-output/stdout.snap"
    for word in "first", "second":
        gantlet.vectors.run_vector(root / "x", root, lambda _, word=word: word, bless=True)
        assert f"+ 1 | {word}\nTo undo: " in capfd.readouterr().err
    assert [undo(project, "v") and snapshot.read_text() for _ in range(2)] == ["first", "by-hand"]


def test_a_later_edit_stays_and_bars_no_earlier_blessing(project):
    project.cli("bless", "b")
    project.cli("bless")
    edited = (project.root / "tests/binary").read_text() + "# mine\n"
    project.write({"tests/a": "edited", "tests/binary": edited})
    said = undo(project, status=1)
    now = answers(project)
    assert (now["tests/a"], now["tests/binary.out"], now["tests/b.out"]) == (b"edited", b"\0", b"first")
    [copy] = re.findall(r"what tests/a held before is in (.*)", said)
    assert undo(project) == "put back tests/b.out\n"
    assert (project.root / copy).read_text() == PRINTS + BY_HAND


def test_undo_takes_a_dry_run_and_no_selection(project):
    project.cli("bless")
    blessed = answers(project)
    assert "would put back tests/a\n" in undo(project, "--dry-run")
    for words in ["gantlet.toml", "a"], ["--failed"], ["a"]:
        project.refused("bless", "--undo", *words)
    assert answers(project) == blessed


def test_a_copy_of_a_project_puts_back_its_own_files_even_with_a_broken_config(project):
    before = answers(project)
    project.cli("bless")
    blessed, copy = answers(project), Folder(shutil.copytree(project.root, project.root.parent / "copy"))
    assert copy.write({"gantlet.toml": "["}).cli("bless", "--undo", cwd=copy.root / "tests").returncode == 0
    assert (answers(copy), answers(project)) == (before, blessed)


def test_a_killed_blessing_can_be_undone(project):
    pids = project.root / "pids"
    before = answers(project.write({"tests/c": f'printf new\ngrep -q "K:ne[w]" "$0" || exit 0\n{hanging(pids)}\n'}))
    with project.start("bless") as process:
        pids_in(pids)
        process.send_signal(signal.SIGKILL)
        process.communicate(timeout=AMPLE)
    assert answers(project) != before
    assert undo(project) and answers(project) == before


def test_nothing_is_blessed_where_the_old_file_cannot_be_kept(project):
    before = answers(project.write({".gantlet/blessings": "", "v/.gantlet": ""}))
    done, root = project.cli("bless"), project.root / "v"
    assert done.returncode == 1 and "0 blessed, 3 refused" in done.stdout and ".gantlet/blessings" in done.stdout
    assert gantlet.vectors.run_vector(root / "x", root, str, bless=True).marker == "ERROR"
    assert answers(project) == before


def test_a_damaged_copy_is_not_put_back(project):
    project.cli("bless", "b")
    [copy] = project.root.glob(".gantlet/blessings/*/*.old")
    copy.write_text("by-")
    assert "is damaged" in undo(project, status=1) and answers(project)["tests/b.out"] == b"first"
    copy.write_text("by-hand")
    assert undo(project) == "put back tests/b.out\n"


def test_the_sample_of_format_1_is_undone(folder):
    shutil.copytree(ROOT / "tests/samples/blessings-format-1", folder.root / ".gantlet/blessings")
    folder.write({"tests/a": "printf '\\0'\n#CHECK_FILE:a.out\n", "tests/a.out": "\0"})
    [record] = folder.root.glob(".gantlet/blessings/*/*.json")
    text = record.read_text()
    record.write_text(text.replace('"format": 1', '"format": 2'))
    assert "a later gantlet wrote it" in folder.refused("bless", "--undo")
    record.write_text(text)
    assert undo(folder) and tree_of(folder.root) == {"tests/a": b"printf '\\0'\n" + BY_HAND.encode()}


def test_a_change_is_shown_before_it_is_written(folder):
    seen = folder.root / "seen"
    # The run that follows the write copies what has been shown by then.
    declare(folder, FILES, {"tests/a": f"cp {folder.root}/said {seen}; printf new\n{BY_HAND}"})
    with (folder.root / "said").open("w") as said:
        assert folder.cli("bless", stdout=said).returncode == 0
    assert "- 2 | #CHECK:by-hand" in seen.read_text()


def test_undo_refuses_to_pass_for_the_undoing_of_one_test(project):
    project.cli("bless")
    assert "the whole of the last blessing" in project.refused("bless", "--undo", "tests/a")
