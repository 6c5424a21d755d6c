"""What the tests of HTML share: a real browser, awkward text, and runs too large to make by running."""

import itertools
import json
import os
import shutil
from html.parser import HTMLParser

from projects import ROOT, needs, script
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys

import gantlet

# Debian has Chromium, and conda-forge has Firefox.
HAS_CHROMIUM = bool(shutil.which("chromium") and shutil.which("chromedriver"))
PROGRAMS = {"chromium": ("chromium", "chromedriver"), "firefox": ("firefox", "geckodriver")}
BROWSER = os.environ.get("GANTLET_TEST_BROWSER") or ("chromium" if HAS_CHROMIUM else "firefox")
needs_browser = needs(*PROGRAMS[BROWSER])
# These spare Chromium a new process for each page, and work that no test looks at.
THRIFTY = """--disable-gpu --disable-extensions --disable-component-update --disable-site-isolation-trials
--process-per-site --disable-smooth-scrolling --disable-back-forward-cache
--disable-features=SpareRendererForSitePerProcess,OptimizationHints,Translate,AutofillServerCommunication""".split()
LOADS = itertools.count()
DESKTOP, PHONE = (1200, 900), (360, 740)

MARKUP = "</script><!--<script><img src=x>&amp;{{7*7}}$x^$"
AWKWARD_NAME = "p/<img src=x> &amp; $x^$ \x1b.sh"
AWKWARD = script(f"say() {{ printf '{MARKUP}\\033\\0\\377é'; }}; say; say >&2", "<b>ok</b>")


def open_browser():
    """Call it before a test has its own TMPDIR, whose path can be too long for Chromium's socket."""
    if BROWSER == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        # Chromium's sandbox does not start as root, or in most containers.
        for flag in "--headless", "--no-sandbox", "--disable-dev-shm-usage", *THRIFTY:
            options.add_argument(flag)
        return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    # BiDi can set the size of a page, but by default it dismisses each dialog.
    options.enable_bidi, options.unhandled_prompt_behavior = True, "ignore"
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


class Tab:
    def __init__(self, browser):
        self.browser = browser

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, expression="one.textContent"):
        code = f"return [...document.querySelectorAll(arguments[0])].map(one => {expression})"
        return self.browser.execute_script(code, selector)

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def follow(self, text, within="body"):
        """Follows the first link that shows with this text, by keyboard."""
        self.one(within).find_element("link text", text).send_keys(Keys.ENTER)

    def focused(self, expression="one.textContent"):
        return self.browser.execute_script(f"const one = document.activeElement; return {expression}")

    def resize(self, size):
        """Sets the size of the page itself, since no window can be as narrow as a phone."""
        size = dict(zip(("width", "height"), size, strict=True))
        if BROWSER == "chromium":
            metrics = size | {"deviceScaleFactor": 1, "mobile": False}
            self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        else:
            self.browser.browsing_context.set_viewport(context=self.browser.current_window_handle, viewport=size)

    def fits(self):
        """Whether it needs no scrolling sideways."""
        return self.each("html", "one.scrollWidth <= one.clientWidth") == [True]


class Page(Tab):
    def __init__(self, browser, path):
        super().__init__(browser)
        self.path = path

    def show(self, run, address=""):
        run.report(f"html={self.path}")
        self.open(address)

    def open(self, address=""):
        """Loads it afresh, as someone does who was sent the link. Only the part from `#` on is used."""
        if BROWSER == "firefox":
            # Going from one file to another, its driver does not wait for an address that has a `#`.
            self.browser.get("about:blank")
        self.browser.get(f"{self.path.as_uri()}?{next(LOADS)}#{address.partition('#')[2]}")

    def ids(self):
        return self.each(".row > summary > code")


class Shown(HTMLParser):
    def __init__(self, value):
        super().__init__()
        self.html, self.tags, self.text = value._repr_html_(), set(), ""
        self.feed(self.html)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += "" if self.cdata_elem else data


def made_up_run(path, changes, fatals=()):
    """A run file with a result for each of `changes`: the sample's result of that `marker`, with those fields."""
    sample = [json.loads(line) for line in (ROOT / "tests/samples/run-format-1.jsonl").read_text().splitlines()]
    by_marker = {event["marker"]: event for event in sample if "marker" in event}
    results = [by_marker[change["marker"]] | {"id": f"p/a/{n}.sh"} | change for n, change in enumerate(changes)]
    events = [sample[0] | {"planned": len(results)}, *sample[1:3], *results]
    events += [{"event": "FATAL", "suite": suite, "error": error} for suite, error in fatals]
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return gantlet.open_run(path)


def output(text):
    return {"size": len(text.encode()), "offset": 0, "text": text}
