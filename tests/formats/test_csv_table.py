import csv

import pytest

from msot_jupyter.formats.csv_table import read_table, write_table


def table_of(tmp_path, text):
    path = tmp_path / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, ["block_id", "time(us)"])


@pytest.mark.parametrize(
    "text",
    [
        "block_id,time(us)\n0,1.5\n1,NA\n",
        "\ufeffblock_id,time(us)\r\n0,1.5\r\n1,N/A",
        "block_id;time(us)\n0;1,5\n1;\n",
        "block_id\ttime(us)\r0\t1.5\r1\tna\r",
        ' Block_ID , "Time (us)"\n 0 , 1.5 \n1,NA\n',
        "Run 3, Tuesday; warm\n\nblock_id,time(us)\n\n0,1.5\n,\n1,NA\n\n",
        "time(us)\nblock_id,time(us),\n0,1.5,\n1,NA,,\n",
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, text):
    table = table_of(tmp_path, text)
    assert table.texts("block_id") == ["0", "1"]
    assert table.numbers("time(us)") == [1.5, None]
    assert "TIME (us)" in table
    assert "cycles" not in table


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "table.csv: the file is empty"),
        ("a,b\n1,2\n", "no header row names block_id or time"),
        ("block_id,b\n1,2\n", "no column is named 'time"),
        ("time(us),Time(us)\n1,2\n", "more than one column"),
        ("block_id,time(us)\n\n0,fast\n", "line 3: .* 'fast', which is not a number"),
        ("block_id,time(us)\n0,1\0\0", "line 2: there is a zero byte"),
        ("block_id,time(us)\n0,inf\n", "line 2: .* not a number"),
        ("block_id,time(us)\n0,1,5\n", "line 2: the row has 3 cells, but the header 2"),
        ("block_id,time(us)\n0,1\n1", "line 3: the row has 1 cells"),
        ("block_id;time(us)\n0;1,234\n", "line 2: .* decimals or thousands; write 1.234 or 1234"),
        ("block_id,time(us)\n0,1\n".encode("utf-16"), "line 1: the text is not UTF-8"),
    ],
)
def test_a_bad_file_names_its_line_and_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        table_of(tmp_path, text).numbers("time(us)")


def test_one_clear_decimal_comma_settles_the_others(tmp_path):
    assert table_of(tmp_path, "block_id;time(us)\n0;1,234\n1;0,5\n").numbers("time(us)") == [1.234, 0.5]


def test_a_columns_own_decimal_mark_comes_first(tmp_path):
    table = table_of(tmp_path, "Block Id;time(us)\n1234.5;1,234\n1,234;0,5\n")
    assert (table.numbers("block_id"), table.numbers("time(us)")) == ([1234.5, 1234], [1.234, 0.5])


def test_text_never_becomes_a_formula(tmp_path):
    write_table(tmp_path / "out.csv", [["=1+1", " @x", "-a", "-", -1.5, "a=b", None]])
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["'=1+1", "' @x", "'-a", "-", "-1.5", "a=b", ""]]


def test_a_file_is_never_overwritten(tmp_path):
    write_table(tmp_path / "out.csv", [["a"]], quote_all=True)
    with pytest.raises(FileExistsError):
        write_table(tmp_path / "out.csv", [["b"]])
    assert (tmp_path / "out.csv").read_bytes() == b'"a"\r\n'


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.502", "0,5", "3.072.984", "1.000,25"], [1502, 0.5, 3_072_984, 1000.25]),
        (["1,502", "0.5", "1,000.25"], [1502, 0.5, 1000.25]),
        (["1.502", "1\u00a0502", "\uff11\uff0e\uff15", "7.5%", "1e3"], [1.502, 1502, 1.5, 7.5, 1000]),
        (["1.502"], [1.502]),
    ],
)
def test_numbers_as_spreadsheets_format_them(tmp_path, cells, numbers):
    text = "block_id;rate\uff08%\uff09\n" + "".join(f"0;{cell}\n" for cell in cells)
    assert table_of(tmp_path, text).numbers("rate(%)") == numbers
