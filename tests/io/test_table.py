import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from hdlss.io import DataFileError, _request, read_dataset

CLEAN = "a,b,class\n1.5,-2,x\nNA,4e2,y\n0.25,1200,x\n"
VALUES = [[1.5, -2], [np.nan, 400], [0.25, 1200]]
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def read(write):
    def read(content, name="table.csv", **options):
        return read_dataset(write(name, content), "class", **options)

    return read


def assert_clean(table):
    assert_array_equal(table.X, VALUES)
    assert table.y.tolist() == ["x", "y", "x"]
    assert list(table.X) == ["a", "b"]


FORMS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "spaces alone": '"a" "b" "class"\n"1" 1.5 -2 "x"\n"2" NA 4e2 "y"\n"3" .25 1200 "x"',
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("0.25", '"0,25"'),
    "byte order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "title": "Study 7, by class\n\n" + CLEAN,
    "title that is the label": "class,,\n" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace("class", "CLASS"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "empty cell": CLEAN.replace("NA", ""),
    "null": CLEAN.replace("NA", "null"),
    "true minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "R": '"a","b","class"\n"1",1.5,-2,"x"\n"2",NA,4e2,"y"\n"3",0.25,1200,"x"\n',
    "pandas": ",a,b,class\n0,1.5,-2,x\n1,,4e2,y\n2,0.25,1200,x\n",
    "numeric ids": "Sample ID,a,b,class\n007,1.5,-2,x\n8,,4e2,y\n9,0.25,1200,x\n",
    "dates": "a,b,seen,class\n1.5,-2,2024-01-31,x\n,4e2,1/2/24,y\n0.25,1200,,x\n",
    "batch": "a,b,Batch,run date,class\n1.5,-2,1,45366,x\n,4e2,2,,y\n0.25,1200,1,,x\n",
    "units": CLEAN.replace("class\n", "class\nmg,mg,\n"),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "samples in columns": "gene,s1,s2,s3\nClass,x,y,x\na,1.5,,0.25\nb,-2,4e2,1200\n",
    "text column": "a,b,site,class\n1.5,-2,Oslo,x\n,4e2,Lund,y\n0.25,1200,,x\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_read_alike(read, form):
    assert_clean(read(FORMS[form]))


def test_gzip(read):
    assert_clean(read(gzip.compress(CLEAN.encode()), "table.csv.gz"))


def test_options(read):
    assert_clean(read(CLEAN.encode("utf-16"), encoding="utf-16"))
    assert_clean(read(SEMICOLONS.replace("1200", "1,200"), decimal="."))
    german = SEMICOLONS.replace(".", ",").replace("1200", "1.200,0")
    assert_clean(read(german, decimal=","))
    assert list(read(CLEAN.replace("-2", "low"), ignore="B").X) == ["a"]


def test_a_column_that_counts_the_rows_is_no_feature(read):
    rows = "".join(f"{i + 1},{i * i},{'1.0' if i else 1}\n" for i in range(10))
    table = read("X,a,class\n" + rows)
    assert (list(table.X), set(table.y)) == (["a"], {"1.0"})


def test_wide_table(read):
    header = ";".join(f"gene{i}" for i in range(30_000))
    assert read(f"{header};class\n" + "1;" * 30_000 + "x\n").X.shape == (1, 30_000)


def test_whatever_is_merged_or_left_out_is_reported(read):
    table = read(
        "id,a,site,class\n1,1,N,ALL\n2,2,S,all \n3,3,N,\n4,4,S,ALL\n5,5,N,007\n"
    )
    assert table.y.tolist() == ["ALL", "ALL", "ALL", "007"]
    assert table.notices == [
        "Left out as text: 'site'.",
        "Left out for want of a label: sample '3'.",
        "Read 'all ' as the label 'ALL'.",
    ]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("a:b:class\n", {}, "no columns separated"),
        ("a,b,class\n", {}, "no rows"),
        ("a,class\n1,\n", {}, "no sample has a label"),
        ("a,class\nu,x\n", {}, "no column holds numbers"),
        (CLEAN.replace("class", "clas"), {}, "Did you mean 'clas'"),
        (CLEAN.replace("b", "class"), {}, "2 columns are named"),
        (CLEAN, {"ignore": ["zzz"]}, "no column is named 'zzz'"),
        ("Title\n" + CLEAN.replace("4e2", "low"), {}, "line 4, column 'b' holds 'low'"),
        (CLEAN.replace("4e2", "1_2"), {}, "holds '1_2'"),
        (CLEAN.replace("4e2", "-Inf"), {}, "line 3, column 'b' holds '-Inf'"),
        ("a,b,class\n1,(2.5),x\n", {}, "column 'b' holds '.2.5.'"),
        ('a,b,class\n1,"1,200.5",x\n', {}, "group thousands.*decimal="),
        (CLEAN + "1,x\n", {}, "line 5 has 2 cell"),
        (CLEAN + "1,2,3,x\n", {}, "line 5 has 4 cell"),
        ("a;class\n1,200;x\n", {}, "decimals or thousands"),
        (SEMICOLONS.replace("1200", "1,200"), {}, "two decimal marks"),
        (SEMICOLONS + "3;3;x\n", {"decimal": ","}, "holds '1.5'"),
        (CLEAN.replace("x", "é").encode("cp1252"), {}, "encoding="),
        (CLEAN, {"encoding": "runes"}, "runes"),
        (
            gzip.compress(CLEAN.encode(), mtime=0)[:-9],
            {"name": "t.gz"},
            "cannot be read",
        ),
    ],
)
def test_errors_name_the_cause(read, content, options, message):
    with pytest.raises(DataFileError, match=message):
        read(content, **options)


def test_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(_request, "MAX_CELLS", 5)
    with pytest.raises(DataFileError, match="more than 5 values"):
        read(CLEAN)


@pytest.mark.parametrize("n_samples", [1, 2, 12])
@pytest.mark.parametrize("in_rows", [False, True])
def test_thousands_with_dots_are_found_in_a_sorted_table(write, n_samples, in_rows):
    rng = np.random.default_rng(0)
    counts = np.geomspace(90_000, 10, 400) * rng.uniform(0.8, 1.2, (n_samples, 400))
    table = pd.DataFrame(counts.astype(int)).add_prefix("g").rename("s{}".format)
    laid = table.rename_axis("sample") if in_rows else table.T.rename_axis("gene")
    grouped = laid.map(lambda count: f"{count:,}".replace(",", "."))
    path = write("grouped.csv", grouped.to_csv(sep=";"))
    with pytest.raises(DataFileError, match="the dot may mark decimals or thousands"):
        read_dataset(path)
    assert_array_equal(read_dataset(path, decimal=",").X, table)
    # One decimal that cannot group thousands settles it, wherever it stands.
    grouped.iloc[-1, -1] = "0.125"
    found = read_dataset(write("decimals.csv", grouped.to_csv(sep=";"))).X
    assert found.iloc[0, 0] == table.iloc[0, 0] / 1000


@pytest.mark.parametrize("minus", ["-", "\N{MINUS SIGN}"])
def test_a_negative_value_does_not_hide_thousands_with_dots(write, minus):
    text = f"gene;a;b;c\ng1;{minus}1.234;836;1.230\ng2;{minus}973;2.100;1.104\n"
    path = write("signed.csv", text)
    with pytest.raises(DataFileError, match="the dot may mark decimals or thousands"):
        read_dataset(path)
    found = read_dataset(path, decimal=",").X
    assert_array_equal(found.T, [[-1234, 836, 1230], [-973, 2100, 1104]])


def test_a_negative_code_among_logs_is_no_sign_of_thousands(write):
    path = write("logs.csv", "gene,a,b,c\ng1,5.101,-999,6.230\ng2,7.973,2.100,1.104\n")
    assert read_dataset(path).X.iloc[0, 0] == 5.101


def test_whole_weights_beside_three_decimals_are_no_thousands(read):
    text = "a,b,weight,class\n1.250,2.500,120,x\n3.125,4.750,135,y\n"
    assert_array_equal(read(text).X, [[1.25, 2.5, 120], [3.125, 4.75, 135]])
