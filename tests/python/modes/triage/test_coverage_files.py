import pytest

from gantlet._triage.coverage import ToolError, listed, reached


def test_a_row_that_is_no_count_is_passed_over():
    text = "SF:a\fb.c\nDA:1,10\nDA:2,0\nDA:3\nDA:x,1\nDA:4,1,sum\n"
    assert list(listed(text, "SF:", "DA:")) == [("a\fb.c", 1), ("a\fb.c", 4)]


def test_damaged_data_gets_a_reason(tmp_path):
    (tmp_path / "python.1").write_text("cut short" * 20)
    with pytest.raises(ToolError, match="damaged"):
        reached(tmp_path, [])
