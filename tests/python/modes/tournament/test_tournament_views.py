"""A tournament's tables, charts and displays in a notebook."""

import io
import math

import pytest
from matplotlib.figure import Figure
from pages import Shown
from projects import Folder
from teams import KNOWS, SMALL, SUBMITS, case, make, play

import gantlet

pytestmark = pytest.mark.slow
AWKWARD = "<img src=x>&amp; $x^$ #%+"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("class"))
    knows = KNOWS | {"solution": "a b c d", AWKWARD: "b"}
    make(folder, knows, SUBMITS | {AWKWARD: "d a"}).write({"t/team2/copy.test": case("b team1 1")})
    return play(folder)


def test_the_matrix_and_the_grades_are_frames(played):
    assert played.matrix.loc["team2"].tolist() == [0.5, 0.75, 0.5, 2 / 3, 0.5]
    grades = played.grades({"exclude": {"tests": "team1", "reason": "copied"}})
    assert grades.matrix["team1"].isna().all()
    frame = played.to_pandas()
    assert frame["mark"].to_dict() == {grade.team: grade.mark for grade in played.grades()}
    assert frame["perf"].dtype == "float64" and math.isnan(frame.loc["team1", "perf"])


def test_the_views_of_the_tests(played):
    tests = played.tests
    assert tests.loc["team1/b1.test", ["passed", "failed", "failed_by"]].tolist() == [2, 2, ("team2", "team3")]
    assert played.unpassed().index.tolist() == [f"{AWKWARD}/d0.test"]
    assert played.duplicates()["group"].to_dict() == {"team1/b1.test": 1, "team2/copy.test": 1}
    groups = played.alike().groupby("group").apply(lambda group: {id.split("/")[1][0] for id in group.index})
    assert groups.tolist() == [{"a"}, {"b", "c"}, {"c"}]
    separating = played.separating()
    # Of the 14 other tests, team1 passes 13 and team2 8, against 6 for team3 and 5 for the last.
    assert separating.index[0] == "solution/c3.test" and separating["separation"].iloc[0] == pytest.approx(5 / 14)
    assert not {f"{AWKWARD}/d0.test", "team3/z2.test"} & {*separating.index}


def test_a_team_that_passes_nothing_does_not_blur_the_views(folder):
    tests = play(make(folder, SMALL["knows"] | {"team4": None}, SMALL["submits"])).tests
    assert tests.loc["solution/a0.test", "failed_by"] == () and math.isnan(tests.loc["solution/a0.test", "separation"])


def test_the_charts_draw_the_matrix_and_the_marks(played):
    heat, spread = Figure().subplots(2)
    assert played.plot(ax=heat).images[0].get_array().tolist() == played.matrix.to_numpy().tolist()
    assert sum(bar.get_height() for bar in played.grades().plot(ax=spread).patches) == 4
    heat.figure.savefig(io.BytesIO(), format="png")


def test_the_displays_keep_names_as_text(played):
    for shown in Shown(played), Shown(played.grades()):
        assert AWKWARD in shown.text and not {"img", "script", "a"} & shown.tags
    assert "2/3" in Shown(played).text


def test_a_partial_run_can_be_looked_at_and_says_that_it_is_not_graded(folder):
    played = play(make(folder, **SMALL), shard="1/2")
    assert "only shard 1/2" in Shown(played).text and played.matrix.isna().any(axis=None)
    with pytest.raises(gantlet.ConfigError):
        played.to_pandas()


def test_a_tournament_of_selected_teams_has_every_cell_and_no_false_warning(folder):
    make(folder, {**SMALL["knows"], "team3": "a"}, SMALL["submits"] | {"team3": "a"})
    policy = {"late": {"hours": {"team1": 1}, "rules": []}, "exclude": {"tests": "solution/a0.test", "reason": "r"}}
    played = play(folder, executables=["team2", "team3"], policy=policy)
    assert played.matrix.loc["team2"].tolist() == [0, 0, 1]
    shown = Shown(played)
    assert shown.html.count(">0/1<") == 4 and "NOT GRADED" in shown.text
    assert "WARNING" not in shown.text and "1 test excluded" in shown.text
