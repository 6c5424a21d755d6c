"""Which provided files students cannot see."""

import pytest

from gantlet import ConfigError, prepare_class
from gantlet.course.targets import Target
from gantlet.course.withheld import withheld_of


def withheld(folder, files, hidden="python3 h.py", visible="python3 v.py", solution="", **table):
    files = {"h.py": "", "v.py": ""} | files
    folder.write(files | {"solution/calc.py": solution})
    hidden, visible = ([Target("t", {"results": "tap", **table}, words.split())] for words in (hidden, visible))
    places = {place: folder.root / place for place in files}
    return withheld_of(places, hidden, visible, [], [folder.root / "solution/calc.py"])


@pytest.mark.parametrize("text", ["# see h.py and a.txt", '"""h.py\na.txt"""', "print('h.py')", "import h"])
def test_no_mention_shows_a_hidden_test(folder, text):
    files = {"h.py": "open('a.txt')", "a.txt": ""}
    assert withheld(folder, files, solution=text) == {"h.py", "a.txt"}
    assert withheld(folder, files | {"v.py": text}) == {"h.py", "a.txt"}


def test_naming_a_folder_uses_its_files(folder):
    files = {"h.py": "os.listdir('cases')", "v.py": "open('cases/a.txt')", "cases/a.txt": "", "cases/b.txt": ""}
    assert withheld(folder, files) == {"h.py", "cases/b.txt"}
    with pytest.raises(ConfigError, match=r"cannot tell .*cases/b\.txt"):
        withheld(folder, files | {"v.py": "open(join('cases', 'a.txt'))"})


def test_the_narrower_folder_has_the_file(folder):
    files = {"t/test_a.py": "", "t/x/test_b.py": "", "t/x/conftest.py": "", "conftest.py": ""}
    assert withheld(folder, files, "pytest t/x h.py", "pytest t v.py") == {"h.py", "t/x/test_b.py", "t/x/conftest.py"}


def test_a_file_that_nothing_names_is_refused(folder):
    with pytest.raises(ConfigError, match=r"cannot tell .*a\.txt"):
        withheld(folder, {"a.txt": ""})
    assert withheld(folder, {"a.txt": ""}, solution="open('a.txt')") == {"h.py"}


def test_a_hidden_file_that_is_not_provided_is_named(folder):
    config = """class = { roster = "roster.csv", submissions = "work", executable = "calc.py", provide = ["test_v.py"] }
solution = "ref"
executables.ref = "solution/calc.py"
test.open = { command = ["python3", "-m", "pytest", "test_v.py"], results = "junit" }
test.secret = { command = ["python3", "-m", "pytest", "test_h.py"], results = "junit", labels = ["hidden"] }
"""
    folder.write({"gantlet.toml": config, "test_v.py": "", "test_h.py": "", "solution/calc.py": ""})
    with pytest.raises(ConfigError, match=r"add test_h\.py to `provide`"):
        prepare_class(folder.root, out=folder.root / "out")


def test_hidden_and_visible_cases_cannot_share_a_file(folder):
    with pytest.raises(ConfigError, match="hides only some cases"):
        withheld(folder, {}, override={"test_add": {"labels": ["hidden"]}})
    with pytest.raises(ConfigError, match="no provided file to itself"):
        withheld(folder, {}, visible="pytest v.py h.py -k open")
