"""The quick part of the matrix of language by sandbox level."""

import re

import pytest
from languages import LANGUAGES, LEVELS, set_up, trouble
from projects import ROOT, needs

QUICK = [
    pytest.param(language, id=name, marks=needs("gcc", *language.needs.split()))
    for name, language in LANGUAGES.items()
    if language.is_quick
]


@pytest.mark.parametrize("language", QUICK)
@pytest.mark.parametrize("level", [level for level in LEVELS if level != "Off"])
@pytest.mark.first_cases(14)
def test_a_right_program_passes_and_a_wrong_answer_fails(sandboxed, language, level):
    set_up(sandboxed, language)
    assert trouble(sandboxed, level) is None


def test_the_manual_has_every_row_of_the_matrix():
    titles = re.findall(r"^\| (.*?) \| yes ", (ROOT / "docs/sandbox.md").read_text(), re.M)
    assert titles == [language.title for language in LANGUAGES.values()]
