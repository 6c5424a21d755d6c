"""A file as people save it gives the clean file's result, or a message that names the cause."""

import pytest
from projects import PASSING
from targets import END, WORKER, declare, printing, problems, reported, start

VECTORS = '[test.v]\nvectors = "vectors"\ncommand = ["printf", "café\\nau lait\\n"]\n'
MANIFEST = '[expected]\nsnapshots = []\nstdout_lacks = """\ncafé\nau lait"""\n'
FORMS = {
    "clean": str.encode,
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}


def vector(folder, manifest):
    return declare(folder, VECTORS, {"vectors/a/input": "", "vectors/a/manifest.toml": manifest})


@pytest.mark.parametrize("save", FORMS.values(), ids=FORMS)
def test_text_in_a_config_or_a_manifest_does_not_depend_on_how_it_was_saved(folder, save):
    vector(folder, save(MANIFEST)).config.write_bytes(save(folder.config.read_text()))
    [result] = folder.run().results
    assert result.marker == "FAIL" and "café" in result.reason


def test_a_windows_code_page_is_refused_at_its_first_accent(folder):
    [result] = vector(folder, MANIFEST.encode("cp1252")).run().results
    assert (result.marker, result.reason) == ("INVALID", "manifest.toml:4: this is not UTF-8")
    folder.config.write_bytes(folder.config.read_text().encode("cp1252"))
    assert [(problem.code, problem.line) for problem in problems(folder)] == [("encoding", 5)]


@pytest.mark.parametrize(("old", "new", "said"), [("\n", "\r", "line endings"), (" =", "\xa0=", "no-break space")])
def test_what_cannot_be_seen_in_a_config_is_named(folder, old, new, said):
    vector(folder, "").config.write_bytes(folder.config.read_text().replace(old, new).encode())
    assert said in problems(folder)[0].help


@pytest.mark.parametrize(("form", "said"), [("CRLF", "Windows line"), ("BOM", "byte order mark"), ("UTF-16", "UTF-16")])
def test_a_payload_is_exact_bytes_and_a_failure_names_its_form(folder, form, said):
    folder.write({"tests/p/a.out": FORMS[form]("ok\n")})
    result = folder.result("echo ok\n#//CHECK_FILE:a.out")
    assert result.marker == "FAIL" and said in result.reason


def test_a_workers_events_may_start_with_a_bom(folder):
    assert declare(folder, WORKER, {"spec/a.sh": "printf '\ufeff'\n" + start(1) + reported("a") + END}).run().ok


@pytest.mark.parametrize("error", ["NaN", '"\\udcff"', "[" * 200 + "]" * 200], ids=["NaN", "surrogate", "deep"])
def test_a_fatal_that_is_not_json_is_not_lost(folder, error):
    fatal = printing(f'{{"event": "FATAL", "error": {error}}}')
    run = declare(folder, WORKER, {"spec/a.sh": start(1) + reported("a") + fatal + END}).run()
    assert not run.ok and "line 3 of its output is not JSON" in run.fatals[0].error


def test_a_journal_line_that_was_edited_is_not_reused(folder):
    out = folder.suite({"p/a": PASSING}).root / "out"
    folder.run(out=out)
    journal = (out / "journal.jsonl").read_text()
    assert '"PASS"' in journal
    (out / "journal.jsonl").write_text(journal.replace('"PASS"', '"FAIL"'))
    run = folder.run(out=out, resume=True)
    assert (run.ok, run.stats.reused) == (True, 0)
