"""The report of a run and of a class, and a student's feedback, as a real browser shows them."""

import io
import json
import shutil

import pytest
from pages import (
    AWKWARD,
    AWKWARD_NAME,
    DESKTOP,
    MARKUP,
    PHONE,
    Page,
    made_up_run,
    needs_browser,
    open_browser,
    output,
)
from projects import AMPLE, FAILING, PASSING, SHELL, eventually, script
from selenium.webdriver import ActionChains, Keys
from teams import SMALL, made_up_class, make, play

import gantlet
from gantlet._grading import page as class_page
from gantlet._grading.page_data import UNCERTAIN
from gantlet._views.pages import listing
from gantlet._views.pages.templates import with_code
from gantlet.reporters.page import Html

pytestmark = pytest.mark.slow
MIXED = {
    "p/adds.sh": PASSING,
    "p/Wrong one.sh": FAILING,
    "q/adds.sh": FAILING,
    "q/later.sh": "#//SKIP:needs arrays\n",
    "q/lost.sh": "#//CHECK_FILE:gone.out\n",
}
COURSE = {
    "gantlet.toml": f"""solution = "ref"
executables.ref = "ref/work.sh"
timeout = {AMPLE}
class = {{ roster = "roster.csv", submissions = "handed", executable = "work.sh", provide = ["checks.sh"] }}
policy.manual.style = {{ file = "style.csv", points = 20 }}
test.units = {{ command = ["sh", "checks.sh"], results = "tap", points = 80, labels = ["hidden"] }}
""",
    "checks.sh": """echo 1..2
sh work.sh 1 >/dev/null && echo ok 1 - starts || echo not ok 1 - starts
[ "$(sh work.sh 3)" = 6 ] && echo ok 2 - doubles || echo not ok 2 - doubles
""",
    "ref/work.sh": "#!/bin/sh\necho $(($1 * 2))\n",
    "handed/student1/work.sh": "#!/bin/sh\necho $(($1 + 2))\n",
    "roster.csv": "id\nstudent1\n",
    "style.csv": "team,points,comment\nstudent1,15,a `tidy` <b>\n",
}


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def page(browser, tmp_path):
    page = Page(browser, tmp_path / "report.html")
    page.resize(DESKTOP)
    return page


def go_back(page):
    before = page.browser.current_url
    page.browser.back()
    eventually(lambda: page.browser.current_url != before)


def pasted(page):
    """What the clipboard holds."""
    page.press("/")
    ActionChains(page.browser).key_down(Keys.CONTROL).send_keys("av").key_up(Keys.CONTROL).perform()
    return page.focused("one.value")


@needs_browser
def test_the_address_holds_the_filters_and_back_undoes_each(folder, page):
    page.show(folder.suite(MIXED).run())
    assert page.one("h1").text.startswith("Failed 1 passed, 2 failed, 1 invalid, 1 skipped in ")
    everything = ["p/Wrong one.sh", "q/adds.sh", "q/lost.sh", "p/adds.sh", "q/later.sh"]
    assert page.ids() == everything
    page.one("[value=failed]").click()
    page.press("/", "ONE wrong")
    assert (page.ids(), page.one("#matches").text) == (everything[:1], "1 of 5 results")
    go_back(page)
    assert page.ids() == everything[:2] and page.focused("one.name") == "search" and not page.focused("one.value")
    go_back(page)
    assert page.ids() == everything
    page.browser.forward()
    eventually(lambda: page.ids() == everything[:2])
    page.browser.refresh()
    assert (page.ids(), page.one("[value=failed]").is_selected()) == (everything[:2], True)
    for address, ids in {
        "status=fail": everything[:3],
        "Status=FAIL": everything[:3],
        "search=arrays": ["q/later.sh"],
    }.items():
        page.browser.execute_script("location.hash = arguments[0]", address)
        assert eventually(lambda ids=ids: page.ids() == ids)


@needs_browser
def test_the_keyboard_finds_a_result_and_copies_its_command_and_its_link(folder, page):
    page.show(folder.suite(MIXED, testedExecutablePaths={"a&b c": "/bin/sh", "mute": "/bin/true"}).run())
    page.follow("a&b c/shell")
    assert page.each(".row .bundle") == ["a&b c/shell"] * 5
    page.press("/", "/adds", Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert page.each(".row[open] > summary > code") == ["q/adds.sh", "p/adds.sh"]
    assert eventually(lambda: page.each(".row:last-child pre")) == ["ok\n"]
    page.press(Keys.UP, Keys.UP)
    assert page.focused("one.value") == "/adds"

    command = page.one(".g-whole").text
    page.one("dd .copy").send_keys(Keys.ENTER)
    assert pasted(page) == command and " q/adds.sh " in command
    page.open("#search=q/adds+mute")
    page.one(".actions .copy").send_keys(Keys.ENTER)
    address = pasted(page)
    page.open(address)
    assert page.each(".row[open] > summary :is(code, .bundle)") == ["q/adds.sh", "mute/shell"]
    assert page.focused("one.matches('.row > summary')") and len(page.ids()) == 1


@needs_browser
def test_a_failure_shows_its_diff_side_by_side_and_each_step(folder, page):
    build = {"stepName": "build", "executablePath": "/bin/cp", "arguments": ["-v", "$INPUT", "$OUTPUT"], "output": "x"}
    test = script("printf 'same\\nis 41\\nend\\n'; printf '\\ncareful' >&2", "same", "is 42", "lost", "end", "")
    page.show(folder.suite({"p/one.sh": test}, [build, SHELL]).run())
    assert page.each(".g-diff tbody tr", "[...one.cells].map(cell => cell.textContent)") == [
        ["1", "same", "1", "same"],
        ["2", "is 42", "2", "is 41"],
        ["3", "lost", ""],
        ["4", "end", "3", "end"],
    ]
    assert page.each("del, ins") == ["42", "41"]
    assert page.one("del").location["y"] == page.one("ins").location["y"]
    assert [command.split()[0] for command in page.each(".g-step code")] == ["/bin/cp", "/bin/sh"]
    copied, _, stderr = page.each(".g-step pre")
    assert "one.sh" in copied and stderr == "\ncareful\n"
    assert page.one(".g-whole").text.endswith("config.json p/one.sh")

    page.show(folder.suite({"p/one.sh": script("seq 101 115", *range(1, 13), "")}).run())
    rows = page.each(".g-diff tbody tr", "[...one.querySelectorAll('td')].map(cell => cell.textContent)")
    assert rows == [*([str(n), str(100 + n)] for n in range(1, 11)), ["2 more expected lines"], ["5 more actual lines"]]


@needs_browser
def test_users_text_stays_text(folder, page):
    page.show(folder.suite({AWKWARD_NAME: AWKWARD}, testedExecutablePaths={'"><img>': "/bin/sh", "b": "/bin/sh"}).run())
    assert page.ids() == [AWKWARD_NAME.replace("\x1b", "␛")] * 2
    shown = f"{MARKUP}ESCNUL\\xffé"
    assert page.each(".g-diff td") == ["<b>ok</b>", shown]
    assert page.each("pre") == [f"{shown}\n"] * 2
    assert page.each(".g-diff abbr") == ["ESC", "NUL"]
    assert page.each("img, [src], [href]:not([href^='#'], [href^='data:'])") == []
    assert page.path.read_bytes().isascii()


@needs_browser
def test_fatals_labels_and_results_without_an_executable_are_shown(tmp_path, page):
    target = {"marker": "PASS", "id": "calc:unit/adds two/small", "executable": None, "toolchain": None}
    changes = [{"marker": "PASS"}, target | {"labels": ["fast", "<i>"]}]
    page.show(made_up_run(tmp_path / "run", changes, [("calc:<i>", f"no list\n{MARKUP}\0")]), "#search=fast")
    assert page.one("h1").text.startswith("Interrupted 2 passed, 1 fatal")
    assert page.each(".g-fatal code, .g-fatal pre") == ["calc:<i>", f"no list\n{MARKUP}NUL\n"]
    assert page.ids() == [target["id"]]
    assert "fast, <i>" in page.one(".row").text


@needs_browser
def test_a_phone_shows_each_reason_and_the_theme_is_remembered(folder, page):
    page.resize(PHONE)
    tests = {
        f"p/{'long' * 50}.sh": script(f"printf {'x' * 900}", "y" * 900),
        f"q/{'long' * 9}.sh": script("exit 3", ""),
    }
    page.show(folder.suite(tests).run())
    assert page.fits() and page.one("del").location["y"] < page.one("ins").location["y"]
    reason = ".row:last-child .reason"
    assert page.each(reason, "one.clientWidth > 250 && one.scrollWidth <= one.clientWidth") == [True]
    assert "`" not in page.one(reason).text and page.each(f"{reason} code")
    colours = []
    for _ in range(2):
        page.one("#theme").click()
        page.browser.refresh()
        colours += page.each("body", "getComputedStyle(one).backgroundColor")
    assert sorted(colours) == ["rgb(13, 17, 23)", "rgb(255, 255, 255)"]


def test_only_backticks_of_ours_become_code(tmp_path):
    assert with_code("step `<b>` failed") == "step <code>&lt;b&gt;</code> failed"
    for odd in "step `a`b` failed", "`", "``":
        assert with_code(odd) == odd
    [result] = made_up_run(tmp_path / "run", [{"marker": "FAIL", "cause": "reported", "reason": "`a` != a"}]).results
    assert "`a` != a" in result._repr_html_()


@needs_browser
def test_rows_are_made_as_they_are_reached_and_the_search_sees_them_all(tmp_path, page):
    page.show(made_up_run(tmp_path / "run", [{"marker": "PASS", "duration_ms": n} for n in range(300)]))
    assert len(page.ids()) == 100
    page.each("footer", "one.scrollIntoView()")
    eventually(lambda: len(page.ids()) == 200)
    page.one("[name=order]").send_keys("Slowest")
    assert page.ids()[:2] == ["p/a/299.sh", "p/a/298.sh"]
    page.one("[name=search]").send_keys("/50.")
    assert page.ids() == ["p/a/50.sh"]


@needs_browser
def test_a_full_report_keeps_failures_first_and_says_what_it_left_out(tmp_path, page, monkeypatch):
    monkeypatch.setattr(listing, "MOST_OF_ROWS", 5000)
    monkeypatch.setattr(listing, "MOST_OF_DETAILS", 5000)
    page.show(made_up_run(tmp_path / "run", [{"marker": "PASS"}] * 2000 + [{"marker": "FAIL"}] * 20))
    assert page.path.stat().st_size < 50_000
    assert page.ids()[:21] == [f"p/a/{n}.sh" for n in [*range(2000, 2020), 0]]
    page.one("#expand").click()
    listed = len(page.ids())
    eventually(lambda: len(page.each(".g-detail")) == listed)
    detailed = len(page.each(".g-diff"))
    note = page.one("#left-out").text
    assert f"leaves out {2020 - listed:,} results, with 0 failures" in note
    assert f"left out for {listed - detailed} listed results, with {20 - detailed} failures" in note
    assert "no room" in page.each(".g-detail")[detailed]


@needs_browser
def test_a_marker_goes_from_a_name_to_the_mark_to_a_failure_to_its_source(graded_class, page):
    out = graded_class.root / "gantlet-out"
    graded, page.path = (graded_class.root / "t/team1/b1.test").read_text(), out / "report.html"
    graded_class.write({"t/team1/b1.test": "next year's"})
    grades = gantlet.Tournament(gantlet.open_run(out / "run.jsonl")).grades()
    grades.save(out)
    page.resize(PHONE)
    page.open()
    assert page.fits() and page.each("td.g-mark", "one.getBoundingClientRect().right < 360") == [True] * 3
    page.follow("team2", "#grades")
    assert page.fits() and page.focused().split() == ["team2"]
    told = [line.split() for line in grades.explain("team2").splitlines()]
    rows = page.each("#view tr", "[...one.cells].map(cell => cell.textContent).join(' ')")
    assert len(rows) > 15 and all(row.split() in told for row in rows)
    page.follow("team1", "#view")
    assert page.ids()[:3] == ["team1/b1.test", "team1/b2.test", "team1/a0.test"]
    assert page.focused("one.parentElement.open") and page.each(".row .source pre") == [graded]
    page.follow("Link to this result")
    address = page.browser.current_url
    go_back(page)
    assert page.focused() == "Link to this result" and len(page.ids()) == 4
    page.open(address)
    assert page.each(".source pre") == [graded] and page.each(".row[open] .bundle") == ["team2/tc"]
    page.follow("All teams on this test")
    assert page.each(".row .bundle") == ["team2/tc", "team3/tc", "solution/tc", "team1/tc"]

    page.browser.get((out / "feedback/team2.html").as_uri())
    assert page.fits() and "defence" in page.one("main").text and not page.each("script, a")


@needs_browser
def test_a_student_leads_to_a_section_and_to_the_unit_test_as_it_was_graded(folder, page):
    folder.write(COURSE)
    gantlet.grade(folder.root / "gantlet.toml", out=folder.root / "out")
    folder.write({"checks.sh": "next year's"})
    gantlet.Tournament(gantlet.open_run(folder.root / "out/run.jsonl")).grades().save(folder.root / "again")
    page.path = folder.root / "again/report.html"
    page.open()
    page.follow("student1")
    assert page.one("#view .mark").text == "55 out of 100" and "style: a `tidy` <b>" in page.one("#view").text
    page.follow("units", "#view")
    assert [id.partition("/")[2] for id in page.ids()] == ["doubles", "starts"]
    assert page.each(".source pre") == [COURSE["checks.sh"]] and "doubles" in page.one(".named").text
    assert "doubles" not in (folder.root / "again/feedback/student1.html").read_text()


def test_a_source_that_only_its_date_vouches_for_is_marked(folder):
    make(folder, **SMALL).write({"t/solution/a0.test": "a\n//CHECK_FILE:ok.out\n", "t/solution/ok.out": "ok"})
    played = play(folder)
    folder.write({"t/solution/a0.test": "edited"})
    played.grades().save(folder.root / "out")
    html = (folder.root / "out/report.html").read_text()
    assert "CHECK_FILE:ok.out" in html and UNCERTAIN not in html
    # The copy is newer than the edit, so the test's date looks right.
    copy = shutil.copyfile(folder.root / "out/run.jsonl", folder.root / "copy.jsonl")
    gantlet.Tournament(gantlet.open_run(copy)).grades().save(folder.root / "again")
    assert (folder.root / "again/report.html").read_text().count(UNCERTAIN) == 1


@needs_browser
def test_grades_sort_and_the_heat_map_is_one_stop_whose_cells_list_every_failure(tmp_path, page, monkeypatch):
    monkeypatch.setattr(class_page, "MOST_ROWS", 4)
    odd = "<img src=x>&amp; #%+"
    tests = [f"{package}/{n}" for package in ("solution", "team10") for n in range(9)]
    least = {"solution": 0, "team2": 8, "team10": 0, odd: 5}
    run = made_up_class(tmp_path / "run", [*least], tests, lambda team, n: n % 9 >= least[team])
    gantlet.Tournament(run).grades().save(tmp_path)
    page.open()
    assert page.each("#grades tbody th") == [odd, "team2", "team10"] and not page.each("img")
    assert page.each(".g-heat tbody th") == ["solution", odd, "team2", "team10"]
    page.one("#grades th:nth-child(2) button").send_keys(Keys.ENTER)
    assert page.each("#grades tbody th") == ["team10", odd, "team2"]
    page.press(Keys.ENTER)
    page.browser.refresh()
    assert page.each("#grades tbody th") == ["team2", odd, "team10"]

    page.one(".g-heat a").send_keys(Keys.DOWN, Keys.END)
    assert page.focused("[one.textContent, getComputedStyle(one).outlineStyle]") == ["4/9", "solid"]
    page.press(Keys.ENTER)
    assert page.ids() == [f"team10/{n}" for n in range(5)] and page.focused("one.matches('.row > summary')")
    assert page.each(".row .reason") == ["the program printed nothing", "", "", "", ""]
    assert "has changed since the run" in page.one(".absent").text
    go_back(page)
    assert page.focused() == "4/9"
    page.press(Keys.LEFT, Keys.TAB)
    assert not page.focused("one.closest('.g-heat')")
    page.follow(odd, "#grades")
    assert page.one("#view h2").text == odd and page.one("#matches").text == "18 results"


def test_floods_are_cut_and_counted(folder, tmp_path):
    done = folder.suite({"p/one.sh": script("yes | head -c 1000000 >&2", "ok")}).cli("config.json", "--reporter=html")
    assert done.returncode == 1 and len(done.stdout) < 60_000
    assert f"{1_000_000 - 8192:,} more bytes not shown" in done.stdout
    flood = "x" * 1_000_000
    step = {"name": flood, "command": [flood], "duration_ms": 1, "stdout": output(flood), "stderr": output("")}
    changes = [{"marker": "FAIL", "id": flood, "reason": flood, "steps": [step]}]
    made_up_run(tmp_path / "run", changes, [(flood, flood)]).report(Html(stream := io.StringIO()))
    assert len(stream.getvalue()) < 100_000


def test_a_page_is_whole_whatever_the_encoding_of_stdout(folder):
    done = folder.suite({"p/é.sh": AWKWARD}).cli("config.json", "--reporter=html", env={"PYTHONIOENCODING": "ascii"})
    assert done.stdout.startswith("<!doctype html>") and done.stdout.endswith("</html>\n")
    assert json.dumps("p/é.sh") in done.stdout
