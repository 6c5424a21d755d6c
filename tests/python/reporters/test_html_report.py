"""The HTML report, as a real browser shows it."""

import io
import json

import pytest
from pages import AWKWARD, AWKWARD_NAME, MARKUP, Page, made_up_run, needs_browser, open_browser, output
from projects import FAILING, PASSING, SHELL, eventually, script
from selenium.webdriver import Keys

from gantlet._views.pages import listing
from gantlet.reporters.page import Html

pytestmark = pytest.mark.slow
MIXED = {
    "p/adds.sh": PASSING,
    "p/Wrong one.sh": FAILING,
    "q/adds.sh": FAILING,
    "q/later.sh": "#//SKIP:needs arrays\n",
    "q/lost.sh": "#//CHECK_FILE:gone.out\n",
}


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def page(browser, tmp_path):
    browser.set_window_size(1200, 900)
    return Page(browser, tmp_path / "report.html")


@needs_browser
def test_the_filters_and_the_search_narrow_the_list_and_survive_a_reload(folder, page):
    page.show(folder.suite(MIXED).run())
    assert page.one("h1").text.startswith("Failed 1 passed, 2 failed, 1 invalid, 1 skipped in ")
    assert page.ids() == ["p/Wrong one.sh", "q/adds.sh", "q/lost.sh", "p/adds.sh", "q/later.sh"]
    page.one("[value=fail]").click()
    assert page.ids() == ["p/Wrong one.sh", "q/adds.sh"]
    page.one("[name=search]").send_keys("ONE wrong")
    assert (page.ids(), page.one("#matches").text) == (["p/Wrong one.sh"], "1 of 5 results")
    page.browser.refresh()
    assert (page.ids(), page.one("[value=fail]").is_selected()) == (["p/Wrong one.sh"], True)
    page.one("[name=search]").send_keys(" nothing")
    assert (page.ids(), page.one("#matches").text) == ([], "0 of 5 results")
    page.browser.get(page.path.as_uri() + "#search=arrays")
    eventually(lambda: page.ids() == ["q/later.sh"])


@needs_browser
def test_a_link_picks_a_bundle_and_a_menu_a_package(folder, page):
    page.show(folder.suite(MIXED, testedExecutablePaths={"a&b c": "/bin/sh", "mute": "/bin/true"}).run())
    page.browser.find_element("link text", "a&b c/shell").click()
    eventually(lambda: page.each(".row .bundle") == ["a&b c/shell"] * 5)
    page.one("[name=package]").send_keys("p")
    assert page.ids() == ["p/Wrong one.sh", "p/adds.sh"]


@needs_browser
def test_the_keyboard_searches_moves_and_opens(folder, page):
    page.show(folder.suite(MIXED).run())
    page.one("body").send_keys("/")
    page.press("/adds", Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert page.each(".row[open] > summary code") == ["q/adds.sh", "p/adds.sh"]
    assert eventually(lambda: page.each(".row:last-child pre")) == ["ok\n"]
    page.press(Keys.UP, Keys.UP)
    assert page.browser.switch_to.active_element.get_attribute("value") == "/adds"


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


@needs_browser
def test_a_long_change_stays_paired_with_its_notes_below(folder, page):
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
def test_it_fits_a_narrow_screen_and_has_two_themes(folder, page):
    page.browser.set_window_size(500, 800)
    page.show(folder.suite({f"p/{'long' * 50}.sh": script(f"printf {'x' * 900}", "y" * 900)}).run())
    assert page.each("html", "one.scrollWidth - one.clientWidth") == [0]
    assert page.one("del").location["y"] < page.one("ins").location["y"]
    colours = set()
    for _ in range(2):
        page.one("#theme").click()
        colours.update(page.each("body", "getComputedStyle(one).backgroundColor"))
    assert colours == {"rgb(255, 255, 255)", "rgb(13, 17, 23)"}


@needs_browser
def test_rows_are_made_as_they_are_reached_and_the_search_sees_them_all(tmp_path, page):
    page.show(made_up_run(tmp_path / "run", [{"marker": "PASS", "duration_ms": n} for n in range(1000)]))
    assert len(page.ids()) == 100
    page.each("footer", "one.scrollIntoView()")
    eventually(lambda: len(page.ids()) == 200)
    page.one("[name=order]").send_keys("Slowest")
    assert page.ids()[:2] == ["p/a/999.sh", "p/a/998.sh"]
    page.one("[name=search]").send_keys("/500.")
    assert page.ids() == ["p/a/500.sh"]


@needs_browser
def test_a_full_report_keeps_failures_first_and_says_what_it_left_out(tmp_path, page, monkeypatch):
    monkeypatch.setattr(listing, "MOST_OF_ROWS", 5000)
    monkeypatch.setattr(listing, "MOST_OF_DETAILS", 5000)
    page.show(made_up_run(tmp_path / "run", [{"marker": "PASS"}] * 2000 + [{"marker": "FAIL"}] * 20))
    assert page.path.stat().st_size < 40_000
    assert page.ids()[:21] == [f"p/a/{n}.sh" for n in [*range(2000, 2020), 0]]
    page.one("#expand").click()
    listed = len(page.ids())
    eventually(lambda: len(page.each(".g-detail")) == listed)
    detailed = len(page.each(".g-diff"))
    note = page.one("#left-out").text
    assert f"leaves out {2020 - listed:,} results, with 0 failures" in note
    assert f"left out for {listed - detailed} listed results, with {20 - detailed} failures" in note
    assert "no room" in page.each(".g-detail")[detailed]


def test_floods_are_cut_and_counted(folder, tmp_path):
    done = folder.suite({"p/one.sh": script("yes | head -c 1000000 >&2", "ok")}).cli("config.json", "--reporter=html")
    assert done.returncode == 1 and len(done.stdout) < 40_000
    assert f"{1_000_000 - 8192:,} more bytes not shown" in done.stdout
    flood = "x" * 1_000_000
    step = {"name": flood, "command": [flood], "duration_ms": 1, "stdout": output(flood), "stderr": output("")}
    changes = [{"marker": "FAIL", "id": flood, "reason": flood, "steps": [step]}]
    made_up_run(tmp_path / "run", changes, [(flood, flood)]).report(Html(stream := io.StringIO()))
    assert len(stream.getvalue()) < 80_000


def test_a_page_is_whole_whatever_the_encoding_of_stdout(folder):
    done = folder.suite({"p/é.sh": AWKWARD}).cli("config.json", "--reporter=html", env={"PYTHONIOENCODING": "ascii"})
    assert done.stdout.startswith("<!doctype html>") and done.stdout.endswith("</html>\n")
    assert json.dumps("p/é.sh") in done.stdout
