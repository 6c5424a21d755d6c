"""The page of `serve`, as a student uses it in a real browser."""

import pytest
from pages import AWKWARD, DESKTOP, MARKUP, PHONE, Tab, needs_browser, open_browser
from projects import SHELL, Folder, eventually, is_running
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from serving import RUN, TOKEN, posted, serving

pytestmark = [needs_browser, pytest.mark.slow]

TESTS = {
    "shown/bytes.sh": "cat\n#//INPUT_FILE:bytes.ins\n#//CHECK_FILE:bytes.out\n",
    "shown/bytes.ins": b"\xff\r\n",
    "shown/bytes.out": b"\xff\r\n",
    "shown/<i>markup.sh": AWKWARD,
    "kept/secret.sh": "",
}
TOOLCHAINS = {"shell": [SHELL], "count": [{"exe": "grep", "args": ["-c", "", "$INPUT"]}]}


class Page(Tab):
    def choose(self, name, text):
        Select(self.one(f"#{name}")).select_by_visible_text(text)

    def type(self, **boxes):
        for name, text in boxes.items():
            self.one(f"#{name}").clear()
            self.one(f"#{name}").send_keys(text)

    def status(self):
        eventually(lambda: not self.one("#stop").is_displayed())
        return " ".join(self.one("#status").text.split())

    def run(self, **boxes):
        self.type(**boxes)
        self.one("#run").click()
        return self.status()

    def wait_until_ready(self):
        eventually(self.one("#run").is_displayed)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("project")).suite(TESTS, toolchains=TOOLCHAINS)
    with serving(folder, "--publish=shown", "-j1", "--queue=0", f"--token={TOKEN}") as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


def forget(browser, server):
    """Drops the draft and the token, which last as long as the tab."""
    if browser.current_url.startswith(server.url):
        browser.execute_script("sessionStorage.clear()")
        browser.get("about:blank")


@pytest.fixture
def page(browser, server):
    forget(browser, server)
    browser.get(f"{server.url}#token={TOKEN}")
    page = Page(browser)
    page.resize(DESKTOP)
    page.wait_until_ready()
    return page


def test_a_student_runs_a_program_and_sees_its_output_and_diff(page):
    assert page.run() == "There is no program to run yet."
    assert page.run(test_contents="sort", stdin="é\na\n") == "RAN with no expected output to compare"
    assert page.each("#result pre")[0] == "a\né\n"
    assert page.run(expected_output="a\nb\n") == "FAIL the output differs from line 2"
    assert (page.each(".g-diff td.g-del"), page.each(".g-diff td.g-ins")) == (["b"], ["é"])

    page.type(stdin="b\na", expected_output="a\nb")
    assert page.one("#answer").get_attribute("class") == "outdated"
    page.one("#stdin").send_keys(Keys.CONTROL + Keys.ENTER)
    assert page.status() == "PASS the output is as expected"
    assert page.run(test_contents="read b && read a && printf 'a\\nb'") == "PASS the output is as expected"

    page.choose("toolchain_name", "count")
    assert not page.one("#stdin").is_displayed()
    page.browser.refresh()
    page.wait_until_ready()
    assert page.run().startswith("FAIL") and page.each(".g-diff td.g-ins") == ["1"]


def test_an_example_keeps_its_exact_bytes_replaces_no_work_unasked_and_stays_text(page):
    assert page.each("#example option") == ["Choose one", "shown/<i>markup.sh", "shown/bytes.sh"]
    page.type(test_contents="mine")
    page.choose("example", "shown/bytes.sh")
    page.browser.switch_to.alert.dismiss()
    assert page.each("#test_contents", "one.value") == ["mine"]
    page.choose("example", "shown/bytes.sh")
    page.browser.switch_to.alert.accept()
    eventually(lambda: page.each("#test_contents", "one.value") == [TESTS["shown/bytes.sh"]])
    assert page.run().startswith("PASS") and "\\xff" in "".join(page.each("#result pre"))

    page.choose("example", "shown/<i>markup.sh")
    eventually(lambda: page.each("#test_contents", "one.value") == [AWKWARD])
    assert page.run().startswith("FAIL") and MARKUP in page.one("#result").text
    assert page.each("img, main script, main i") == []
    assert page.run(test_contents="//CHECK_FILE:<b>").startswith("Line 1: CHECK_FILE: names a file")
    page.resize(PHONE)
    assert page.fits()


def test_stop_ends_the_program_and_a_busy_server_is_waited_for(page, server):
    page.type(test_contents="exec sleep 600")
    page.one("#run").click()
    [sleeper] = eventually(server.sleepers)
    page.one("#stop").click()
    assert page.status() == "Stopped."
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    eventually(lambda: not is_running(sleeper) and server.ask(RUN, "{}", **bearer).status == 400)

    other = server.send(RUN, posted("exec sleep 600", toolchain_name="shell"), **bearer)
    eventually(server.sleepers)
    page.type(test_contents="true")
    page.one("#run").click()
    eventually(lambda: "busy" in page.one("#status").text)
    other.close()
    assert page.status() == "RAN and printed nothing"


def test_the_page_asks_for_the_token_and_keeps_it_out_of_the_address(page, server):
    assert page.browser.current_url == server.url
    forget(page.browser, server)
    page.browser.get(server.url)
    eventually(page.one("#token").is_displayed)
    assert "shown/" not in page.browser.page_source
    page.type(token=f"wrong é{Keys.ENTER}")
    eventually(lambda: page.one("#trouble").text == "That token is wrong.")
    page.type(token=f" {TOKEN} {Keys.ENTER}")
    page.wait_until_ready()
    assert page.run(test_contents="true").startswith("RAN")
