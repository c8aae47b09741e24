import hashlib
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import chaosbench
from chaosbench.data.reading import containers
from chaosbench.data.reading.reader import as_series, read_series
from chaosbench.errors import ChaosbenchError

X = [1.5, -2.25, 4.0, 3.5]


@pytest.fixture
def read(tmp_path):
    def read(text, *columns, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_series(path, list(columns) or None, **options)

    return read


def table(times, header="date,x"):
    return header + "\n" + "".join(f"{t},{X[at % 4]}\n" for at, t in enumerate(times))


PLAIN = table([0, 0.5, 1, 1.5], "t,x")


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\n\n"),
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ", "),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "  ").replace(".", ","),
        "# a remark\n# " + PLAIN.replace(",", " "),
        "Run 7\nOperator,Ada\n\n" + PLAIN + "Total,6.75\n",
        PLAIN.replace("t,x", "t,x\ns,V"),
        PLAIN.replace("1,4.0", ",\n# paused\n1,4.0"),
        ",t,x\n0,0,1.5\n1,0.5,-2.25\n2,1,4\n3,1.5,3.5\n",
        '"t" "x"\n"1" 0 1.5\n"2" 0.5 -2.25\n"3" 1 4\n"4" 1.5 3.5\n',
        "x,t\n3.5,1.5\n4,1\n-2.25,0.5\n1.5,0\n",
    ],
)
def test_a_series_reads_the_same_however_it_was_saved(read, text):
    series = read(text)
    assert (series.values[:, 0].tolist(), series.dt, series.names) == (X, 0.5, ("x",))


@pytest.mark.parametrize(
    ("times", "step", "following"),
    [
        ("1749-11|1749-12|1750-01", "1 month", "1750-02"),
        ("195811|195812|195901", "1 month", "1959-02"),
        ("1749.042|1749.123|1749.204", "1 month", "1749-04"),
        ("Nov 1999|Dec 1999|Jan 2000", "1 month", "2000-02"),
        ("2023-11-30|2023-12-31|2024-01-31", "1 month", "2024-02-29"),
        ("2020Q2|2020Q3|2020Q4", "1 quarter", "2021-01"),
        ("1610|1611|1612", "1 year", "1613"),
        ("20240228|20240229|20240301", "1 day", "2024-03-02"),
        ("30/01/2024|31/01/2024|01/02/2024", "1 day", "2024-02-02"),
        ("1/30/2024|1/31/2024|2/1/2024", "1 day", "2024-02-02"),
        ("01.02.2024|02.02.2024|03.02.2024", "1 day", "2024-02-04"),
        ("1-Jan-24|8-Jan-24|15-Jan-24", "1 week", "2024-01-22"),
        ("2024-01-01 00:00|2024-01-01 01:30|2024-01-01 03:00", "90 minutes", "2024-01-01T04:30"),
        ("2024-03-31T01:00+01:00|2024-03-31T03:00+02:00", "1 hour", "2024-03-31T02:00"),
        ("2024-01-01 00:00:00.0|2024-01-01 00:00:00.25", "250 ms", "2024-01-01T00:00:00.500"),
        ("1704067200|1704067210|1704067220", "10 seconds", "2024-01-01T00:00:30"),
    ],
)
def test_dates_give_the_step_and_continue(read, times, step, following):
    series = read(table(times.split("|")))
    assert (series.names, series.source["step"]) == (("x",), step)
    assert series.clock.labels(len(series), 1, series.dt) == [following]


def test_weekends_are_not_gaps_in_business_days(read):
    series = read(table(pd.bdate_range("2024-01-01", periods=15).date))
    assert (len(series), series.unit) == (15, "business days")


@pytest.mark.parametrize(("rate", "decimals"), [(3, 3), (30, 2), (128, 3), (360, 3)])
def test_rounded_stamps_are_even(read, rate, decimals):
    series = read(table((np.arange(500) / rate).round(decimals), "time (s),x"))
    assert (len(series), series.unit) == (500, "seconds")
    assert series.dt == pytest.approx(1 / rate, rel=2e-3)


def test_calendar_columns_without_names_need_a_choice(read):
    text = "".join(f"1749 {m} {1749 + (m - 0.5) / 12:.3f} {X[m - 1]} -1\n" for m in range(1, 5))
    with pytest.raises(ChaosbenchError, match=r"(?s)4 \(1.5, -2.25.*--column 4"):
        read(text)
    series = read(text[:-1] + " *\n", 4)
    assert (series.values[:, 0].tolist(), series.clock.start) == (X, "1749-01")


def test_years_by_months_unfold_and_lose_their_padding(read):
    series = read("1870 1871\n1870" + " 1.5" * 12 + "\n1871 2.5" + " -9.99" * 11 + "\n-9.99\nSST\n")
    assert series.values[:, 0].tolist() == [1.5] * 12 + [2.5]
    assert series.source["last"] == "1871-01"
    assert "trimmed 11 missing values at the end" in series.source["notes"]


@pytest.mark.parametrize("row", ["", "2020-01-03,\n", "2020-01-03,NA\n", "2020-01-03,-99.99\n"])
def test_a_gap_is_named_or_filled(read, row):
    text = f"Date,x\n2020-01-01,1\n2020-01-02,2\n{row}2020-01-04,6\n2020-01-05,7\n"
    kept = read(text)
    np.testing.assert_equal(kept.values[:, 0], [1, 2, np.nan, 6, 7])
    assert re.search("2020-01-03.*line", kept.source["notes"][-1])
    with pytest.raises(ChaosbenchError, match=r"(?s)2020-01-03.*--fill linear"):
        chaosbench.analyze(kept)
    series = read(text, fill="linear")
    assert series.values[:, 0].tolist() == [1, 2, 4, 6, 7]
    assert np.flatnonzero(series.filled).tolist() == [2]


@pytest.mark.parametrize("text", ["x\n1\n\n3\n", "a,b\n1,2\n,\n3,1\n"])
def test_an_empty_row_is_a_gap(read, text):
    series = read(text)
    assert np.isnan(series.values).all(axis=1).tolist() == [False, True, False]
    assert "line 3" in series.source["notes"][-1]


def test_marks_may_be_declared_or_switched_off(read):
    assert len(read("Missing: -7\nx\n1\n2\n-7\n")) == 2
    assert len(read("x\n1\n2\n-7\n", missing=-7)) == 2
    assert len(read("x\n1\n2\nERR\n3\n", missing="ERR", fill="linear")) == 4
    assert len(read("x\n1\n2\n-999\n", missing="none")) == 3
    assert len(read("x\n-990\n-999\n-1003\n")) == 3


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        (b"\x89PNG\0\0", {}, "UTF-8"),
        ("x,y\n", {}, "no rows"),
        ("x\n1\n2\noops\n3\n", {}, "line 4 has 'oops'"),
        ("t,x\nabout 0.5,2\n1,2\n2,3\n3,1\n", {}, "line 2"),
        ("1.5 2.5\n3.5\n1.5 0.5\n2.5 2.5\n", {}, "line 2 has fewer"),
        ("a,b\n1.5,2\n3.5,1,200\n1.5,5\n2.5,2\n", {}, "line 3 has more"),
        ("a,b\n" + "1.5,2\n" * 99 + "3.5,1,200\n" + "1.5,5\n" * 99, {}, "line 101 has more"),
        ("1,234\n5,678\n2,100\n", {}, "--decimal"),
        ("t;x\n0;1,234\n1;5,678\n2;2,100\n", {}, "line 2 .* decimals or thousands"),
        (table(["01/02/2024", "01/03/2024", "01/04/2024"]), {}, "--dayfirst"),
        (table(["2024-01-01", "2024-01-02", "2024-01-32"]), {}, "line 4 has '2024-01-32'"),
        (table([0, 1, 1, 2], "time,x"), {}, "repeats at line 4"),
        (table([0, 1, 1, 2], "t,x"), {}, "repeats at line 4"),
        (table([0, 2, 1, 3, 4], "time,x"), {}, "backward at line 4"),
        (table([0, 1, 2, 3.4, 4.4], "t,x"), {"fill": "linear"}, "uneven at line 5"),
        (table([0, 1, 2, 3, 10**11], "t,x"), {"fill": "linear"}, "too many"),
        (PLAIN, {"dt": 2}, "contradicts"),
        (PLAIN, {"dt": -1}, "positive"),
        (PLAIN, {"fill": "cubic"}, "linear"),
        (PLAIN, {"time": "when"}, "1 t, 2 x"),
    ],
)
def test_bad_input_gets_a_short_message(read, text, options, message):
    with pytest.raises(ChaosbenchError, match=message) as caught:
        read(text, **options)
    assert str(caught.value).count("\n") == 1


def test_options_settle_what_is_ambiguous(read):
    assert read("t;x\n0;1,234\n1;5,678\n", decimal="comma").values[0, 0] == 1.234
    assert read("t;x\n0;1,234\n1;5,678\n", decimal="point").values[0, 0] == 1234
    assert read(table(["01/02/2024", "01/03/2024"]), dayfirst=True).unit == "months"
    assert read(table(["01/02/2024", "01/03/2024"]), dayfirst=False).unit == "days"
    assert read(PLAIN, time="none", dt=3).names == ("t", "x")
    assert read(pd.DataFrame({"x": X}).to_csv(), dt=0.1).dt == 0.1


def test_the_source_says_what_was_read(read):
    source = json.loads(json.dumps(read(PLAIN, "X").source))
    assert source["sha256"] == hashlib.sha256(PLAIN.encode()).hexdigest()
    assert (source["columns"], source["rows"], source["last"]) == (["x"], 4, "1.5")


def test_binary_formats_read_like_text(tmp_path):
    t, y = np.arange(4) / 2, np.array([X, X[::-1]])
    np.save(tmp_path / "a.npy", np.column_stack([t, y.T]))
    np.savez(tmp_path / "a.npz", t=t, y=y)
    savemat(tmp_path / "a.mat", {"t": t, "y": y, "remark": "text"})
    pd.DataFrame({"t": t, "a": y[0], "b": y[1]}).to_excel(tmp_path / "a.xlsx", startrow=2)
    for path in tmp_path.iterdir():
        series = read_series(path)
        assert (series.values.tolist(), series.dt) == (y.T.tolist(), 0.5)


def test_unsafe_or_unclear_containers_are_refused(tmp_path, monkeypatch):
    np.save(tmp_path / "objects.npy", np.array([{}, {}]))
    np.savez(tmp_path / "two.npz", a=X, b=X[:3])
    np.savez_compressed(tmp_path / "big.npz", a=np.zeros(1000))
    (tmp_path / "new.mat").write_bytes(b"MATLAB 7.3 MAT-file")
    (tmp_path / "cut.xlsx").write_bytes(b"PK")
    monkeypatch.setattr(containers, "MAX_BYTES", 5000)
    messages = {"objects.npy": "never loaded", "two.npz": "--key a", "big.npz": "limit"}
    messages |= {"new.mat": "-v7", "cut.xlsx": "not a sound", "absent.csv": "no such file"}
    for name, message in messages.items():
        with pytest.raises(ChaosbenchError, match=message):
            read_series(tmp_path / name)
    assert len(read_series(tmp_path / "two.npz", key="b")) == 3


@pytest.mark.parametrize(
    ("index", "step"),
    [
        (None, "1 time unit"),
        (pd.Index([0, 0.5, 1, 1.5]), "0.5 time units"),
        (pd.period_range("2020-01", periods=4, freq="M"), "1 month"),
        (pd.date_range("2024-03-30", periods=4, tz="Europe/Berlin"), "1 day"),
        (pd.date_range("2024-03-31", periods=4, freq="h", tz="Europe/Berlin"), "1 hour"),
        (pd.timedelta_range(0, periods=4, freq="2s"), "2 seconds"),
    ],
)
def test_a_pandas_index_gives_the_time(index, step):
    series = as_series(pd.Series(X, index))
    assert (series.values[:, 0].tolist(), series.names, series.source["step"]) == (X, ("x",), step)


def test_rows_dropped_from_a_frame_are_gaps():
    series = as_series(pd.DataFrame({"a": X + X}).drop(index=3))
    assert np.flatnonzero(np.isnan(series.values)).tolist() == [3]


def test_data_in_memory_are_neither_changed_nor_shared():
    array = np.array([[0, 1.0], [1, -999], [2, 3]])
    frame = pd.DataFrame(array, columns=["t", "x"])
    assert as_series(frame, fill="linear").values[:, 0].tolist() == [1, 2, 3]
    series = as_series(array, dt=0.1, missing="none")
    assert series.values.tolist() == frame.to_numpy().tolist() == [[0, 1], [1, -999], [2, 3]]
    assert not np.shares_memory(series.values, array)
    assert not np.shares_memory(as_series(series, [2]).values, series.values)


@pytest.mark.parametrize(
    "data", [[], None, "a.csv", [[1, 2], [3]], np.zeros((2, 2, 2)), np.ones((3, 999))]
)
def test_data_that_are_no_series_are_refused(data):
    with pytest.raises(ChaosbenchError):
        as_series(data)


@pytest.mark.parametrize("index", [True, False])
def test_pandas_column_numbers_are_not_data(read, index):
    values = np.column_stack([X, X[::-1], X])
    assert read(pd.DataFrame(values).to_csv(index=index)).values.tolist() == values.tolist()


def test_text_far_down_a_long_file_is_found(read):
    with pytest.raises(ChaosbenchError, match="line 300002 has 'oops'"):
        read("a;b\n" + "1,5;2,5\n" * 300_000 + "1,5;oops\n1,5;2,5\n")


@pytest.mark.parametrize("decimal", ".,")
def test_every_digit_is_read(read, decimal):
    values = np.random.default_rng(0).normal(size=(200, 2)) * [1, 1e-9]
    rows = (";".join(map(np.format_float_positional, row)) for row in values)
    assert (read("\n".join(["a;b", *rows]).replace(".", decimal)).values == values).all()


def test_a_windows_encoding_leaves_the_numbers_and_a_name_needs_no_unit(read):
    text = table([0, 1, 2, 3], "t,Temp (°C)")
    for encoding in ("utf-8", "cp1252"):
        assert read(text.encode(encoding), "temp").values[:, 0].tolist() == X
