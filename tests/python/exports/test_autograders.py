"""Gradescope and PrairieLearn: their results.json, and grading a submission on their machines."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from classroom import program, zipped
from machines import need_sandbox
from projects import FAILING, MIXED, PASSING, Folder, script

import gantlet
from gantlet.exports import Gradescope, autograde, write_autograder
from gantlet.reporters import sites

TARGETS = """executables.sh = "/bin/sh"
timeout = 30
toolchains.run = [{ command = ["$EXE", "$INPUT"] }]
test.open.dir = "open"
test.secret = { dir = "secret", labels = ["after_published"] }
"""


def reported(folder, site, config="config.json"):
    return json.loads(folder.cli(config, "--reporter", site).stdout)


def test_gradescope_gets_a_point_for_each_test_that_counts_and_only_plain_text(folder):
    results = reported(folder.suite(MIXED | {"p/a/<b>": script("printf '<i>\\033'", "ok")}), "gradescope")
    tests = {test["name"]: (test["score"], test["max_score"], test["status"]) for test in results["tests"]}
    assert tests == {"p/a/<b>": (0, 1, "failed"), "p/a/fail": (0, 1, "failed"), "p/a/pass": (1, 1, "passed")}
    assert results["score"] == 1 and "invalid" in results["output"] and "<i>␛" in results["tests"][0]["output"]
    assert {results[key] for key in ("output_format", "test_output_format", "test_name_format")} == {"text"}


def test_a_score_is_scaled_so_that_every_test_passed_is_exactly_full(folder):
    run, path = folder.suite({f"p/{n}": PASSING for n in range(7)}).run(sandbox="auto"), folder.root / "results.json"
    run.report(Gradescope(path, out_of=0.3))
    results = json.loads(path.read_text())
    assert results["score"] == 0.3 == pytest.approx(sum(test["max_score"] for test in results["tests"]))


def test_labels_keep_tests_from_the_student(folder):
    folder.write({"gantlet.toml": TARGETS, "open/a": PASSING, "secret/b": script("", "answer"), "secret/c": PASSING})
    visibilities = [test["visibility"] for test in reported(folder, "gradescope", ".")["tests"]]
    assert visibilities == ["visible", "after_published", "after_published"]
    results = reported(folder, "prairielearn", ".")
    assert results["tests"][1] == {
        "name": "hidden tests",
        "points": 1,
        "max_points": 2,
        "output": "1 of 2 tests passed",
    }
    assert (results["score"], results["gradable"]) == (2 / 3, True) and "answer" not in str(results)


def test_tests_that_could_not_be_listed_do_not_flatter_the_score(folder):
    broken = 'test.unit = { binary = "/bin/false", harness = { list = [] } }\n'
    folder.write({"gantlet.toml": TARGETS + broken, "open/a": PASSING, "secret/c": PASSING})
    run = gantlet.run(folder.root, sandbox="auto")
    run.report([Gradescope(folder.root / "g.json", out_of=10), f"prairielearn={folder.root}/p.json"])
    assert json.loads((folder.root / "g.json").read_text())["score"] == 0
    assert json.loads((folder.root / "p.json").read_text())["gradable"] is False


@pytest.mark.parametrize("site", ["gradescope", "prairielearn"])
def test_vast_output_and_many_tests_fit_and_keep_their_score(folder, monkeypatch, site):
    flood = script("head -c 30000 /dev/zero | fold -w 300 >&2", "ok")
    run = folder.suite({f"p/a/{n}": flood for n in range(170)} | {"p/b/pass": PASSING}).run(sandbox="auto")
    path, score = folder.root / "results.json", 1 if site == "gradescope" else 1 / 171
    run.report(f"{site}={path}")
    results = json.loads(path.read_text())
    assert 500_000 < path.stat().st_size <= 1_000_000 and results["score"] == score
    monkeypatch.setattr(sites, "MOST_ROWS", 100)
    run.report(f"{site}={path}")
    results = json.loads(path.read_text())
    assert [test["name"] for test in results["tests"]] == ["p/a", "p/b"] and results["score"] == score


def test_a_run_of_several_executables_is_no_submission(folder):
    folder.suite({"p/a": FAILING}, testedExecutablePaths={"a": "/bin/sh", "b": "/bin/sh"})
    assert "choose one with `--executable`" in folder.refused("config.json", "--reporter", "gradescope")


def graded(classroom, files, **options):
    Folder(classroom.root / "submission").write(files)
    autograde(
        classroom.root / "course",
        classroom.root / "submission",
        classroom.root / "results.json",
        executable="prog",
        **options,
    )
    return json.loads((classroom.root / "results.json").read_text())


def test_a_failed_build_is_shown_and_nothing_stale_is_tested(classroom):
    files = {"prog": program("ok"), "go": "#!/bin/sh\necho 'error: no' >&2; exit 1\n"}
    results = graded(classroom, files, build="./go")
    assert results["score"] == 0 and "error: no" in results["output"]
    assert graded(classroom, files, build="./go", site="prairielearn")["gradable"] is False
    assert graded(classroom, files, site="prairielearn")["score"] == 1


def test_the_results_are_written_before_the_sites_own_limit(classroom):
    classroom.write({f"course/tests/ref/slow{n}": "//CHECK:ok" for n in range(3)})
    results = graded(classroom, {"prog": "#!/bin/sh\ncase $1 in *slow*) sleep 600;; esac; printf ok\n"}, time_limit=2)
    assert (results["score"], len(results["tests"])) == (1, 4) and "stopped before its end" in results["output"]
    assert "took all of the time" in graded(classroom, {}, build="sleep 600", time_limit=0.2)["output"]


def test_a_submission_cannot_pass_by_running_the_solution(classroom):
    need_sandbox()
    files = {
        "prog": f"#!/bin/sh\nexec {classroom.root}/course/ref\n",
        "go": f"#!/bin/sh\ncp {classroom.root}/course/ref prog\n",
    }
    assert graded(classroom, files)["score"] == graded(classroom, files, build="./go")["score"] == 0


def test_a_grader_that_is_set_up_wrong_says_so(classroom):
    with pytest.raises(gantlet.ConfigError):
        graded(classroom, {"prog": ""}, build="no-such-tool")
    assert "not set up right" in json.loads((classroom.root / "results.json").read_text())["output"]


def test_the_zip_grades_a_submission_with_nothing_but_python(classroom):
    classroom.write(
        {"course/setup.sh": "touch ../was-set-up\n", "course/.git/secret": "", "course/tests/ref/two": "//CHECK:x"}
    )
    words = ["class", "course", "--autograder", "a.zip", "--build", "cp 'a b' prog", "--executable", "prog"]
    assert classroom.cli(*words, "--out-of", "10").returncode == 0
    site = Folder(classroom.root / "autograder").write({"submission/work/a b": program("ok")}).root
    with zipfile.ZipFile(classroom.root / "a.zip") as archive:
        assert not {"course/ref", "course/.git/secret", "course/tests/ref/two"} & set(archive.namelist())
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        archive.extractall(site / "source")
        archive.extract("run_autograder", site)
    bare = classroom.root / "bare"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
    env = {"PATH": f"{bare}/bin:{os.defpath}"}
    subprocess.run(["bash", site / "source/setup.sh"], env=env, check=True)
    subprocess.run(["python3", site / "run_autograder"], env=env, check=True)
    assert json.loads((site / "results/results.json").read_text())["score"] == 10
    assert (site / "source/was-set-up").exists()


def extension(*versions, machine=b"\x3e\0"):
    """The parts of a library that say where it loads."""
    return b"\x7fELF\x02\x01".ljust(18, b"\0") + machine + "\0".join(["", *versions, ""]).encode()


PORTABLE = extension("GLIBC_2.2.5", "GLIBC_2.17")


def wheel(core=PORTABLE, version=gantlet.__version__):
    names = "gantlet/exports/__init__.py", f"gantlet-{version}.dist-info/METADATA"
    return zipped(dict.fromkeys(names, "") | {"gantlet/_core.abi3.so": core})


@pytest.mark.parametrize(
    ("content", "why"),
    [
        pytest.param(wheel(extension("GLIBC_2.4", "GLIBC_2.39", "GLIBC_2.17")), "needs glibc 2.39", id="new"),
        pytest.param(wheel(extension("GLIBC_2.34", "GLIBC_ABI_DT_RELR")), "needs glibc 2.36", id="relr"),
        pytest.param(wheel(extension("GLIBC_2.17", machine=b"\xb7\0")), "not built for x86-64 Linux", id="arm"),
        pytest.param(wheel(extension("libc.so")), "not built for x86-64 Linux with glibc", id="musl"),
        pytest.param(wheel(b"\xcf\xfa\xed\xfe"), "not built for x86-64 Linux", id="macos"),
        pytest.param(wheel(version="0.0.1"), f"is not gantlet {gantlet.__version__}", id="old"),
        pytest.param(wheel()[:100], "not a wheel of gantlet", id="cut"),
    ],
)
def test_a_wheel_that_would_not_work_on_gradescope_is_refused(classroom, monkeypatch, content, why):
    monkeypatch.delenv("GANTLET_AUTOGRADER_GLIBC", raising=False)
    root = classroom.write({"g.whl": content}).root
    with pytest.raises(gantlet.ConfigError, match=f"(?s){why}.*manylinux_2_17_x86_64"):
        write_autograder(root / "course", root / "a.zip", executable="prog", wheel=root / "g.whl")
    assert not (root / "a.zip").exists()


def test_this_gantlet_is_not_packed_for_an_image_whose_glibc_is_too_old(classroom):
    words = ["class", "course", "--executable", "prog", "--autograder", "a.zip"]
    refusal = classroom.refused(*words, env={"GANTLET_AUTOGRADER_GLIBC": "2.5"})
    assert "this gantlet would not run on Gradescope" in refusal and "--wheel" in refusal
    assert "such as 2.35" in classroom.refused(*words, env={"GANTLET_AUTOGRADER_GLIBC": "new"})


def test_a_wheel_takes_the_place_of_this_gantlet(classroom):
    classroom.write({"g.whl": wheel(), "bad.whl": zipped({})})
    write_autograder(
        classroom.root / "course", classroom.root / "a.zip", executable="prog", wheel=classroom.root / "g.whl"
    )
    with zipfile.ZipFile(classroom.root / "a.zip") as archive:
        assert len([name for name in archive.namelist() if name.startswith("lib/")]) == 3
        assert archive.read("lib/gantlet/_core.abi3.so") == PORTABLE
    words = ["class", "course", "--executable", "prog"]
    assert "not a wheel of gantlet" in classroom.refused(*words, "--autograder", "b.zip", "--wheel", "bad.whl")
    assert "--roster has no meaning with --autograder" in classroom.refused(
        *words, "--autograder", "b.zip", "--roster", "r"
    )
    assert "--out-of has no meaning without" in classroom.refused(*words, "--out-of", "1")
    assert not (classroom.root / "b.zip").exists()


def packed(classroom, name="a.zip"):
    with zipfile.ZipFile(classroom.root / name) as archive:
        own = [entry for entry in archive.infolist() if not entry.is_dir() and not entry.filename.startswith("lib/")]
        return {entry.filename: archive.read(entry).decode() for entry in own}


def test_the_zip_holds_what_its_tests_need_and_nothing_else(classroom):
    config = (classroom.root / "course/gantlet.toml").read_text().replace('"$INPUT"]', '"$INPUT", "table.txt"]')
    config = config.replace('ref = "ref"', 'ref = { path = "ref", inputs = ["src"] }') + 'inputs = ["include"]\n'
    config += '[class]\nexecutable = "prog"\nroster = "include/roster.csv"\n'
    config += '[[policy.override]]\nteam = "PRIVATE"\nmark = 0\nreason = "copied"\n'
    needed = {"gantlet.toml": config, "table.txt": "", "include/a.h": "", "tests/ref/two.out": "ok"}
    needed["tests/ref/two"] = "//CHECK_FILE:two.out\n"
    strays = ["src/main.c", "include/roster.csv", "notes.txt", "submissions/team1/main.c", "tests/ref/lone.out"]
    Folder(classroom.root / "course").write(needed | dict.fromkeys(strays, "PRIVATE"))
    assert classroom.cli("class", "course", "--autograder", "a.zip").returncode == 0
    files = packed(classroom)
    own = {"setup.sh", "run_autograder", "course/gantlet-packed.json"}
    assert set(files) == {*own, *(f"course/{name}" for name in [*needed, "tests/ref/one"])}
    assert "PRIVATE" not in str(files)


def test_a_zip_that_would_lack_a_file_is_refused(classroom):
    config = (classroom.root / "course/gantlet.toml").read_text().replace('"$INPUT"]', '"-I."]')
    classroom.write({"course/gantlet.toml": config + 'sandbox.mode = "off"\n'})
    classroom.write({"course/ref": '#!/bin/sh\ncat "${2#-I}/answer.h"\n', "course/answer.h": "ok"})
    assert "list each other file" in classroom.refused("class", "course", "--executable=prog", "--autograder=a.zip")
    assert not (classroom.root / "a.zip").exists()


@pytest.mark.parametrize("site", ["gradescope", "prairielearn"])
def test_a_program_that_prints_its_tests_answers_earns_nothing(folder, site):
    need_sandbox()
    step = {"executablePath": "$EXE", "arguments": ["$INPUT"]}
    folder.write({"cheat": '#!/bin/sh\nprintf %s "$(sed -n \'s|^//CHECK:||p\' "$1")"\n'})
    run = folder.suite({"p/a": "//CHECK:ok\n"}, [step], testedExecutablePaths={"cheat": "./cheat"}).run()
    assert run.ok and reported(folder, site)["score"] == 0
    assert "the sandbox is off" in folder.refused("config.json", "--reporter", site, "--sandbox=off")
    with pytest.raises(gantlet.ConfigError, match="not confined"):
        run.report(f"{site}={folder.root}/results.json")
