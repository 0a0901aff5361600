import gzip
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import io, sparse

from kernelopt.tables import read_table

CLEAN = "name,x,y\nred,1.5,2.25\nblue,-1234.5,4\nred,,6.5\n"
FRAME = pd.DataFrame({"name": ["red", "blue", "red"], "x": [1.5, -1234.5, np.nan], "y": [2.25, 4, 6.5]})
SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": "name;x;y\nred;1,5;2,25\nblue;-1234,5;4\nred;;6,5\n",
    "thousands points": "name;x;y\nred;1,5;2,25\nblue;-1.234,5;4\nred;;6,5\n",
    "thousands spaces": "name;x;y\nred;1,5;2,25\nblue;-1\u00a0234,5;4\nred;;6,5\n",
    "thousands commas": CLEAN.replace("-1234.5", '"-1,234.5"'),
    "brackets": CLEAN.replace("-1234.5", "($1234.5)"),
    "typographic minus": CLEAN.replace("-", "−"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces alone": "name  x y\nred  1.5 2.25\nblue -1234.5 4\nred NA 6.5\n",
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Results of March\nmeasured, by hand\n\n" + CLEAN,
    "group names above the header": "sample,inputs,output\n" + CLEAN,
    "units": CLEAN.replace("y\n", "y\n,mm,[MPa]\n"),
    "no units": CLEAN.replace("y\n", "y\n,-,-\n"),
    "totals": CLEAN + "Total,-1233,12.75\n",
    "statistics": CLEAN + "Mean:,-616.5,4.3\nSD,874,2.1\n",
    "separator line": "sep=|\n" + CLEAN.replace(",", "|"),
    "empty rows": CLEAN.replace("\nblue", "\n\n,,\n  \nblue") + ",,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "stray spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("name,x,y", "NAME,X,Y"),
    **{f"missing as {text}": CLEAN.replace(",,", f",{text},") for text in ("NA", "n/a", "?", "-", "None", "#DIV/0!")},
}


def save(folder, text, name="data.csv"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def assert_holds_the_frame(table):
    name, x, y = table.find("name", "x", "y")
    assert [table.kind(each) for each in table.cells] == ["text", "number", "number"]
    assert table.text(name).tolist() == FRAME["name"].tolist()
    np.testing.assert_array_equal(table.numbers(x), FRAME["x"])
    np.testing.assert_array_equal(table.numbers(y), FRAME["y"])


@pytest.mark.parametrize("way", SAVED_AS)
def test_every_way_of_saving_gives_the_clean_result(tmp_path, way):
    assert_holds_the_frame(read_table(save(tmp_path, SAVED_AS[way]), ["y"]))


ODD_ROWS = [
    "", ",,", " , ,", "\u00a0,,", "red,NA,3", "red, 1.5 ,+3", '"a,b",1,2', ' "a,b",1,2', 'a, "1,234.5",2',
    '"two\nlines",1,2', '5" pipe,1,2', '"open,1,2', "red,1", "red,1,2,3", "red,1,2,",
    "Total,1,2", "rød,1e3,.5", "red,1x,2", "red,,",
]  # fmt: skip


@given(
    odd=st.dictionaries(st.sampled_from([0, 30, 59, 60, 61, 62, 65, 69]), st.sampled_from(ODD_ROWS), max_size=2),
    title=st.sampled_from(["", "Results\n"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_the_quick_route_for_long_files_reads_as_the_slow_one(tmp_path_factory, odd, title, line_end):
    rows = [odd.get(row, f"red,{row / 4},{row}") for row in range(70)]
    path = save(tmp_path_factory.getbasetemp(), "\n".join([f"{title}name,x,y", *rows, ""]).replace("\n", line_end))

    def outcome():
        try:
            table = read_table(path, ["y"])
            return table.rows, table.notes, table.typed("name"), table.numbers("x"), table.numbers("y")
        except ValueError as error:
            return str(error)

    quick = outcome()
    with patch("kernelopt.tables.delimited._split_regular", return_value=None):
        np.testing.assert_equal(quick, outcome())


def test_a_long_regular_file_takes_the_quick_route_and_keeps_every_digit(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(0, 20, (200, 2)), columns=["x", "y"])
    table = read_table(save(tmp_path, frame.to_csv(index=False, sep=";", decimal=",")))
    assert table.cells["x"].num_chunks == 2
    assert table.numbers("x").tolist() == frame["x"].tolist()


def test_a_comma_in_every_field_is_not_the_separator(tmp_path):
    table = read_table(save(tmp_path, "x;y\n1,5;2,25\n3,5;4,75\n"))
    assert table.numbers("x").tolist() == [1.5, 3.5]
    assert table.numbers("y").tolist() == [2.25, 4.75]


def test_a_last_row_of_the_category_average_stays(tmp_path):
    assert len(read_table(save(tmp_path, "grade,x,y\ngood,1,7.5\npoor,3,2\naverage,2,1.5\n")).rows) == 3


def test_units_above_a_series_are_left_out_but_a_mistyped_first_value_is_not(tmp_path):
    rows = "2024-01-02,2\n2024-01-03,3\n"
    for unit in ("[kg]", "-"):
        assert read_table(save(tmp_path, f"day,y\n,{unit}\n{rows}")).rows.tolist() == [3, 4]
    assert read_table(save(tmp_path, f"day,y\n2024-01-01,one\n{rows}")).rows.tolist() == [2, 3, 4]


def test_a_name_with_a_trailing_space_is_found(tmp_path):
    assert read_table(save(tmp_path, "x,yield \n1,2\n"), ["yield"]).find("yield") == ["yield"]


def test_names_that_differ_only_in_case_stay_apart(tmp_path):
    table = read_table(save(tmp_path, "T,t,Rate,RATE\n1,2,3,4\n"))
    assert table.find("t", "T") == ["t", "T"]
    with pytest.raises(ValueError, match="'rate' could mean"):
        table.find("rate")
    with pytest.raises(ValueError, match="Did you mean 'Rate'"):
        table.find("rates")


def test_gzip_and_parquet(tmp_path):
    (tmp_path / "data.TSV.gz").write_bytes(gzip.compress(SAVED_AS["tabs"].encode()))
    FRAME.set_index("name").to_parquet(tmp_path / "data.parquet")
    for name in ("data.TSV.gz", "data.parquet"):
        assert_holds_the_frame(read_table(tmp_path / name, ["y"]))


def test_the_sheet_with_the_wanted_column_is_read_wherever_its_table_lies(tmp_path):
    path = tmp_path / "data.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["nothing"]}).to_excel(book, sheet_name="Cover", index=False)
        FRAME.to_excel(book, sheet_name="Runs", index=False, startrow=3, startcol=2)
    table = read_table(path, ["y"])
    assert_holds_the_frame(table)
    assert table.rows.tolist() == [5, 6, 7]
    assert "'Runs'" in table.notes[0]
    assert list(read_table(path, sheet="cover").cells) == ["About"]
    with pytest.raises(ValueError, match=r"no sheet 'Other'.*'Cover', 'Runs'"):
        read_table(path, sheet="Other")


def test_libsvm_text_has_zeros_where_it_is_silent(tmp_path):
    table = read_table(save(tmp_path, "+1 1:0.5 3:2\n-1\n-1 3:-1e-2\n", "heart_scale"), ["label", "x7"])
    columns = {name: table.numbers(name).tolist() for name in table.cells}
    assert columns == {"label": [1, -1, -1], "x1": [0.5, 0, 0], "x3": [2, 0, -0.01], "x7": [0, 0, 0]}


@pytest.mark.parametrize("stored", [np.asarray, np.transpose, sparse.csc_matrix])
def test_matlab_matrices_become_numbered_columns(tmp_path, stored):
    X = np.arange(10.0).reshape(5, 2)
    io.savemat(tmp_path / "data.mat", {"X": stored(X), "Y": np.array(list("ababa"), object), "gam": 10, "w": [1, 2, 3]})
    table = read_table(tmp_path / "data.mat", ["Y"])
    assert list(table.cells) == ["X1", "X2", "Y"]
    assert table.numbers("X2").tolist() == X[:, 1].tolist()
    assert table.text("Y").tolist() == list("ababa")
    assert "'w'" in table.notes[0]


def test_an_empty_line_of_a_single_column_is_a_missing_value(tmp_path):
    np.testing.assert_array_equal(read_table(save(tmp_path, "y\n1\n\n3\n\n"), ["y"]).numbers("y"), [1, np.nan, 3])


def test_another_encoding_must_be_named(tmp_path):
    (tmp_path / "data.csv").write_bytes("größe,y\n1,2\n".encode("cp1252"))
    with pytest.raises(ValueError, match="--encoding"):
        read_table(tmp_path / "data.csv")
    assert list(read_table(tmp_path / "data.csv", encoding="cp1252").cells) == ["größe", "y"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("data.csv", "", "is empty"),
        ("data.csv", "x,y\n", "no rows"),
        ("data.csv", "x,x,y\n1,2,3\n", "more than one column named 'x'"),
        ("data.csv", "x,y\n1,2\n1,5,3\n3,4\n", "row 3: it has 3 values under 2"),
        ("data.csv", "x,z,y\n1,2,3\n1,5\n3,4,5\n", "row 3: it has 2 values under 3"),
        ("data.csv", 'y,x\n1,a\n2,"b\n3,c\n4,d\n5,e\n', "row 3: a quotation mark"),
        ("data.csv", 'y,x\n1,a\n2,"b\n3,c\n', "row 3: a quotation mark"),
        ("data.xlsx", "x,y\n", "cannot be read as a workbook"),
        ("data.parquet", "x,y\n", "cannot be read as Parquet"),
        ("data.mat", "x,y\n", "cannot be read as a MATLAB file"),
        ("data.csv.gz", "x,y\n", "cannot be read as text"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(tmp_path, text, name), ["y"])
