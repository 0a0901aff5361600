import pandas as pd
import pytest

from kernelopt.tables.writing import csv_text, replacing


def test_no_text_becomes_a_formula_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=name": ["=1+1", "@SUM(A1)", "-a", " +b", "-1.5", "\x1b[31m"], "number": -1.5})
    cells = [line.split(",")[0] for line in csv_text(frame).splitlines()]
    assert cells == ["'=name", "'=1+1", "'@SUM(A1)", "'-a", "' +b", "-1.5", r"\x1b[31m"]
    assert csv_text(frame).count(",-1.5\n") == 6


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError("full")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.csv", "old")]
