"""The sample sheet's numbers are read as the table's are, and each file by itself."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdlss import HDLSSClassifier
from hdlss.cli import main
from hdlss.cli._parser import parse
from hdlss.io import DataFileError, join_studies, read_dataset

TABLE = "id;g1;g2\nA;1.5;2.25\nB;3.5;4.75\nC;5.25;6.5\n"
COMMA_TABLE = TABLE.replace(".", ",")


def read(folder, sheet, table=TABLE, **options):
    (folder / "x.csv").write_text(table, "utf-8")
    (folder / "sheet.csv").write_text(sheet, "utf-8")
    return read_dataset(folder / "x.csv", samples=folder / "sheet.csv", **options)


def sheet_of(cells, other="x"):
    rows = (f"{name};{cell};{other}\n" for name, cell in zip("ABC", cells, strict=True))
    return "id;dose;other\n" + "".join(rows)


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (
            ["12.5", "7.25", "3"],
            {"decimal": ",", "table": COMMA_TABLE},
            [12.5, 7.25, 3],
        ),
        (["12,5", "7,25", "3"], {"decimal": "."}, [12.5, 7.25, 3]),
        (["12.500", "0.125", "3"], {"decimal": ","}, [12.5, 0.125, 3]),
        (["1,250.5", "836", "2,000"], {}, [1250.5, 836, 2000]),
        (["1.250,5", "836", "2.000"], {}, [1250.5, 836, 2000]),
        (["1.230", "836", "2.000"], {"decimal": ","}, [1230, 836, 2000]),
        (["1.230", "836", "2.000"], {"sheet_decimal": ","}, [1230, 836, 2000]),
        (["1.230", "836", "2.000"], {"decimal": "."}, [1.23, 836, 2]),
        (["1.230", "4.500", "2.000"], {}, [1.23, 4.5, 2]),
        (["\N{MINUS SIGN}1.5", " 2 ", "1e3"], {}, [-1.5, 2, 1000]),
        (["#DIV/0!", "1", "2"], {}, [np.nan, 1, 2]),
        (["-999,0", "1,5", "2"], {"missing": "-999"}, [np.nan, 1.5, 2]),
    ],
)
def test_an_outcome_and_a_covariate_are_read_alike(cells, options, expected, tmp_path):
    data = read(tmp_path, sheet_of(cells), covariates="dose", **options)
    np.testing.assert_array_equal(data.covariates["dose"], expected)
    assert data.X.to_numpy().sum() == 23.75
    y = read(tmp_path, sheet_of(cells), outcome="dose", **options).y
    assert y.tolist() == pd.Series(expected).dropna().tolist()


def test_the_sheets_other_columns_show_its_decimal_mark(tmp_path):
    sheet = sheet_of(["1,230", "836", "2,000"], other="23.5")
    data = read(tmp_path, sheet, COMMA_TABLE, outcome="dose", decimal=",")
    assert data.y.tolist() == [1230, 836, 2000]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.230", "836", "2.000"], "decimals or thousands.*`decimal=`"),
        (["1,230", "4,500", "2,000"], "decimals or thousands"),
        (["1.5", "2,5", "3"], "two decimal marks"),
        (["1.5", "high", "3"], "'high' for sample 'B'"),
        (["1.5", "inf", "3"], "'inf' for sample 'B'"),
        (["1.5", "> ULOQ", "3"], "ULOQ' for sample 'B'"),
        (["1.5", "1,23.5", "3"], "for sample 'B'"),
    ],
)
def test_an_error_names_the_sheet(cells, message, tmp_path):
    with pytest.raises(DataFileError, match=message) as refusal:
        read(tmp_path, sheet_of(cells), outcome="dose")
    assert str(refusal.value).startswith(f"{tmp_path / 'sheet.csv'}: ")
    assert "x.csv" not in str(refusal.value)


@given(
    st.lists(st.integers(1, 10**8), min_size=3, max_size=3),
    st.sampled_from([None, ".", ","]),
    st.booleans(),
    st.booleans(),
)
def test_two_decimals_are_never_misread(
    tmp_path, cents, decimal, is_grouped, is_german
):
    cells = [f"{own / 100:{',' * is_grouped}.2f}" for own in cents]
    cells = [c.translate(str.maketrans(".,", ",.")) if is_german else c for c in cells]
    y = read(tmp_path, sheet_of(cells), outcome="dose", decimal=decimal).y
    assert y.tolist() == [own / 100 for own in cents]


def test_a_patients_rows_need_agree_only_where_they_are_used(tmp_path):
    rows = ["A;1.50;drug;60", "A;1.5;rays;", "B;;drug;70", "b;2;drug;70", "C;3;none;50"]
    sheet = "\n".join(["id;dose;treatment;age", *rows])
    data = read(tmp_path, sheet, outcome="dose", covariates="age")
    assert data.y.tolist() == [1.5, 2, 3]
    assert data.covariates["age"].tolist() == [60, 70, 50]
    assert data.sample_info["treatment"].tolist() == ["", "drug", "none"]
    for role in "covariates", "group", "cohort":
        with pytest.raises(DataFileError, match="for 'A', in the column 'treatment'"):
            read(tmp_path, sheet, outcome="dose", **{role: "treatment"})


@pytest.mark.parametrize("word", ["> ULOQ", ">ULOQ", "OOR >", "ALQ", "Above Range"])
@pytest.mark.parametrize("layout", ["rows", "columns", "long"])
def test_a_value_above_the_limit_is_the_highest(word, layout, tmp_path):
    table = pd.DataFrame(
        {"il6": [word, 7.5, 2.5], "crp": [100.5, 200.5, word]}, list("ABC")
    ).rename_axis(index="sample", columns="feature")
    long = table.stack().rename("value").to_frame()
    text = {"rows": table, "columns": table.T, "long": long}[layout].to_csv()
    data = read(tmp_path, sheet_of("123"), text, outcome="dose")
    assert data.X.to_dict("list") == {
        "il6": [7.5, 7.5, 2.5],
        "crp": [100.5, 200.5, 200.5],
    }


def test_a_value_above_the_limit_is_never_taken_for_a_missing_one(tmp_path):
    above = "id,il6,crp\nA,> ULOQ,1.5\n"
    with pytest.raises(DataFileError, match="'il6' is above the assay's limit"):
        read(tmp_path, sheet_of("123"), above, features=["il6", "crp"])
    with pytest.raises(DataFileError, match="write the limit"):
        read(tmp_path, sheet_of("123"), TABLE.replace("3.5", ">1000"))


@pytest.mark.parametrize("assay", ["", "--assay blood="])
@pytest.mark.parametrize(("cell", "call"), [("> ULOQ", "ill"), ("10.2", "well")])
def test_a_value_above_the_limit_is_high_even_among_low_ones(
    assay, cell, call, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    is_ill = np.arange(62) % 2
    table = pd.DataFrame(np.random.default_rng(0).normal(10, 1, (62, 12)))
    table = table.add_prefix("m").rename("P{}".format).rename_axis("sample")
    table["m0"] += 6 * is_ill
    table[:60].assign(y=np.array(["well", "ill"])[is_ill[:60]]).to_csv("old.csv")
    table[60:].assign(m0=["10.1", cell]).rename(columns=str.upper).to_csv("new.csv")
    assert main(f"fit {assay}old.csv --label y -o m.hdlss".split()) == 0
    assert main(f"predict m.hdlss {assay}new.csv -o calls.csv".split()) == 0
    assert pd.read_csv("calls.csv")["prediction"].tolist() == ["well", call]


@pytest.mark.parametrize("squash", [True, False])
def test_python_keeps_such_a_value_high_until_it_is_corrected(squash, tmp_path):
    rng = np.random.default_rng(0)
    is_ill = np.arange(202) < 8
    table = pd.DataFrame(rng.normal(10, 1, (202, 12))).add_prefix("m")
    table = table.assign(m0=table["m0"] + 10 * is_ill, age=rng.uniform(40, 80, 202))
    table = table.rename("P{}".format).rename_axis("sample")
    model = HDLSSClassifier(covariates=["age"], squash=squash)
    model.fit(table[:200], is_ill[:200])
    table[200:].assign(m0=["10.1", "> ULOQ"]).to_csv(tmp_path / "new.csv")
    new = read_dataset(tmp_path / "new.csv", covariates=["age"])

    def inputs(data):
        return pd.concat([data.X.filter(like="m"), data.covariates], axis=1)

    X = inputs(new)
    assert model.predict(X).tolist() == [False, True]
    assert model.prepare(X)[1, 0] >= model.prepare(table[:200])[:, 0].max()
    joined = inputs(join_studies({"a": new, "b": new}))
    assert model.predict(joined).tolist() == [False, True, False, True]
    X.loc["P201", "m0"] = 9.0
    assert model.predict(X).tolist() == [False, False]


def test_sorted_row_numbers_do_not_join_by_a_prefix(tmp_path):
    table = "id;g1;g2\nS1;1.5;2.25\nS2;3.5;4.75\nS3;5.25;6.5\n"
    sheet = ";name;dose\n3;Ann;1\n1;Bob;2\n2;Cy;3\n"
    with pytest.raises(DataFileError, match="none of its IDs"):
        read(tmp_path, sheet, table, outcome="dose")
    assert read(tmp_path, "id" + sheet, table, outcome="dose").y.tolist() == [2, 3, 1]


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#NAME?", "#NULL!"])
def test_a_spreadsheets_error_is_a_missing_value(error, tmp_path):
    data = read(tmp_path, sheet_of("123"), TABLE.replace("3.5", error), outcome="dose")
    assert data.X["g1"].isna().tolist() == [False, True, False]


def test_the_command_takes_several_times_a_start_and_then_the_data(tmp_path, capsys):
    rng, path = np.random.default_rng(0), tmp_path / "study.csv"
    table = pd.DataFrame(rng.normal(size=(30, 5)), [f"P{i}" for i in range(30)])
    days, died = rng.integers(1, 900, 30), np.arange(30) % 2 == 0
    end = pd.Series(
        pd.Timestamp("2015-01-01") + pd.to_timedelta(days, "D"), table.index
    )
    table.add_prefix("g").assign(
        entry="2015-01-01", death=end.where(died), seen=end.mask(died), died=1 * died
    ).to_csv(path, index_label="id")
    words = ["fit", "--time", "death", "seen", str(path), "--event", "died"]
    words += ["-o", str(tmp_path / "m")]
    assert parse(words).data == [path]
    assert main(words) == 1
    assert "--start" in capsys.readouterr().err
    assert main([*words, "--start", "entry"]) == 0
    assert (
        f"Events: 15, in a follow-up of up to {days.max()}" in capsys.readouterr().out
    )


def test_a_status_is_read_as_a_number_is(tmp_path):
    sheet = "id;days;dead\nA;5;1E+00\nB;7;0,0\nC;9;#DIV/0!\n"
    y = read(tmp_path, sheet, time="days", event="dead").y
    assert y.to_dict("list") == {"dead": [True, False], "days": [5, 7]}


@pytest.mark.parametrize(("digits", "kind"), [(0, "counts"), (2, None)])
def test_two_bare_columns_are_counts_only_if_whole(digits, kind, tmp_path):
    values = np.random.default_rng(0).lognormal(5, 2, (3, 60)).round(digits)
    for name, row in zip("ABC", values, strict=True):
        column = pd.Series(row).add_prefix("g")
        column.to_csv(tmp_path / f"{name}.txt", sep="\t", header=False)
    assert read_dataset(tmp_path).kind == kind
