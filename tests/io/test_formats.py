import datetime
import gzip
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from hdlss.io import DataFileError, read_dataset

X = pd.DataFrame([[1.125, 4], [2, np.nan], [3, 6]], ["007", "s2", "s3"], ["A", "B"])
Y = ["ill", "well", "ill"]
GCT = "#1.2\n2\t3\nName\tDescription\t007\ts2\ts3\nA\t17\t1.125\t2\t3\nB\tna\t4\t\t6\n"
GCT_13 = (
    "#1.3\n2\t3\t1\t2\nid\tband\t007\ts2\ts3\nage\tna\t50\t60\t70\n"
    "class\tna\till\twell\till\nA\t17\t1.125\t2\t3\nB\t8\t4\tNaN\t6\n"
)
GEO_SAMPLES = (
    '!Series_title\t"A study, of 3, 4, 5"\n\n!Sample_title\t"one"\t"two"\t"three"\n'
    '!Sample_geo_accession\t"007"\t"s2"\t"s3"\n'
    '!Sample_characteristics_ch1\t"time: 1:30"\t"Class: well"\t"class: ill"\n'
    '!Sample_characteristics_ch1\t"class: ill"\t""\t"time: 2:00"\n'
    '!series_matrix_table_begin\n"ID_REF"\t"007"\t"s2"\t"s3"\n'
)
END = "!series_matrix_table_end\n"
GEO = GEO_SAMPLES + '"A"\t1.125\t2\t3\n"B"\t4\tnull\t6\n' + END


def assert_clean(dataset):
    pd.testing.assert_frame_equal(dataset.X, X, check_names=False)
    assert dataset.y.tolist() == Y


@pytest.mark.parametrize(
    "cls",
    [
        "3 2 1\n# ill well\n0 1 0\n",
        "3\t2\t1\r\n#well\till\r\nill\twell\till\r\n\r\n",
        "3 2 1\n# ill well\n1 2 1\n",
        "3 2 1\n# ill well\nz a z\n",
    ],
)
def test_gct_with_cls(write, cls):
    dataset = read_dataset(write("x.gct", GCT), samples=write("y.cls", cls))
    assert_clean(dataset)
    assert dataset.annotation["Description"].tolist() == ["17", "na"]
    assert not any("Some programs" in notice for notice in dataset.notices)


def test_cls_numbers_that_start_out_of_order_get_a_notice(write):
    cls = write("y.cls", "3 2 1\n# well ill\n1 0 1\n")
    dataset = read_dataset(write("x.gct", GCT), samples=cls)
    assert_clean(dataset)
    assert "1 as 'ill', 0 as 'well'" in dataset.notices[-1]


def test_gct_with_sample_fields(write):
    dataset = read_dataset(write("x.gct.gz", gzip.compress(GCT_13.encode())), "class")
    assert_clean(dataset)
    assert dataset.sample_info["age"].tolist() == ["50", "60", "70"]


def test_geo_characteristics_are_read_by_key(write):
    dataset = read_dataset(write("GSE1_series_matrix.txt", GEO), "class")
    assert_clean(dataset)
    assert dataset.sample_info["time"].tolist() == ["1:30", "", "2:00"]


def test_geo_without_a_table_can_be_the_sample_sheet(write):
    counts = write("counts.csv", "gene,three,two\nA,3,2\n")
    dataset = read_dataset(counts, "class", samples=write("s.txt", GEO_SAMPLES + END))
    assert dataset.y.to_dict() == {"three": "ill", "two": "well"}


@pytest.mark.parametrize(
    ("name", "content", "cls", "message"),
    [
        ("x.gct", GCT.replace("2\t3\nN", "5\t3\nN"), None, "promises 5 features"),
        ("x.gct", "#1.2\n", None, "line 2"),
        ("x.gct", "#1.2\n999999\t999999\n", None, "limit"),
        ("x.gct", GCT, "2 2 1\n# a b\n0 1\n", "3 samples, but the CLS file has 2"),
        ("x.gct", GCT, "3 2 1\n# a b\n0 1\n", "promises 3 samples"),
        ("x.gct", GCT, "#numeric\n#age\n1 2 3\n", "continuous"),
        ("x.gct", GCT, "", "three lines"),
        ("x.txt", GEO_SAMPLES + END, None, "table of values is absent"),
        ("x.txt", GEO.removesuffix(END), None, "cut short"),
        ("x.txt", GEO.replace("lass:", "lasse:"), None, "Did you mean 'Classe'"),
        ("x.xlsx", "a,class\n", None, "cannot be read as an xlsx"),
        ("x.h5ad", "a,class\n", None, "cannot be read as an h5ad"),
        ("x.npz", "a,class\n", None, "cannot be read as an npz"),
        ("x.xls", "", None, "Save it as CSV or xlsx"),
    ],
)
def test_errors_name_the_cause(write, name, content, cls, message):
    sheet = None if cls is None else write("y.cls", cls)
    with pytest.raises(DataFileError, match=message):
        read_dataset(write(name, content), "class", samples=sheet)


@pytest.mark.parametrize("decimal", [None, ","])
def test_workbook_that_holds_its_own_sample_sheet(tmp_path, decimal):
    with pd.ExcelWriter(path := tmp_path / "x.xlsx") as book:
        pd.DataFrame(["A note"]).to_excel(book, sheet_name="Cover")
        X.T.to_excel(book, sheet_name="Genes", startrow=2, startcol=1)
        book.sheets["Genes"]["A1"] = "A title"
        pd.Series(Y, X.index, name="class")[::-1].to_excel(book, sheet_name="Samples")
    dataset = read_dataset(path, "class", samples=path, decimal=decimal)
    assert_clean(dataset)
    assert "worksheet 'Genes', and not 'Cover', 'Samples'" in dataset.notices[-2]
    with pytest.raises(DataFileError, match="no worksheet is named 'x'"):
        read_dataset(path, part="x")


def test_rival_sample_sheets_need_a_choice(write, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "y.xlsx") as book:
        for name, labels in {"old": ["x"] * 3, "new": Y}.items():
            pd.Series(labels, X.index, name="class").to_excel(book, sheet_name=name)
    with pytest.raises(DataFileError, match="'old', 'new' all hold"):
        read_dataset(write("x.gct", GCT), "class", samples=path)
    assert_clean(read_dataset(write("x.gct", GCT), "class", samples=path, part="new"))


def test_workbook_with_a_gene_that_became_a_date(tmp_path):
    X.T.set_axis(["A", datetime.datetime(2024, 9, 2)]).rename_axis("gene").to_excel(
        tmp_path / "x.xlsx"
    )
    dataset = read_dataset(tmp_path / "x.xlsx")
    assert list(dataset.X) == ["A", "2024-09-02"]
    assert "SEPT2" in dataset.notices[-1]


@pytest.mark.parametrize("stored_as", [np.array, sparse.csr_matrix])
def test_h5ad(tmp_path, stored_as):
    values = X.to_numpy(np.float32)
    anndata.AnnData(
        stored_as(values),
        pd.DataFrame({"class": pd.Categorical(Y), "site": [1, 1, 2]}, X.index),
        pd.DataFrame({"symbol": ["p", "q"]}, X.columns),
        layers={"doubled": 2 * values},
    ).write_h5ad(path := tmp_path / "x.h5ad")
    assert_clean(read_dataset(path, "class"))
    assert list(read_dataset(path, features=["q"]).X) == ["p", "q"]
    other = read_dataset(path, group="site", part="doubled", feature_column="symbol")
    assert other.X["p"].tolist() == [2.25, 4, 6]
    assert other.groups.tolist() == ["1", "1", "2"]


def test_a_later_npz_file_gives_the_same_array(tmp_path):
    np.savez(tmp_path / "x.npz", X=X, corrected=X + 1)
    first = read_dataset(tmp_path / "x.npz", part="corrected")
    assert_array_equal(read_dataset(tmp_path / "x.npz", like=first.reading).X, X + 1)
    assert_array_equal(read_dataset(tmp_path / "x.npz").X, X)


def test_npz(tmp_path):
    path, names = tmp_path / "x.npz", X.index.to_numpy(str)
    for values in (X, X.T):
        np.savez(path, X=values, y=Y, feature_names=["A", "B"], sample_names=names)
        assert_clean(read_dataset(path))
    np.savez(path, X=X, probes=["B", "A"])
    assert list(read_dataset(path, features=["A", "B"]).X) == ["B", "A"]
    np.savez(path, X=X)
    assert_array_equal(read_dataset(path, features=["A", "B"]).X["B"], X["B"])
    with pytest.raises(DataFileError, match="2 features, but there are 4 names"):
        read_dataset(path, features=list("ABCD"))
    np.savez(path, X=X, y=np.array(Y, dtype=object))
    with pytest.raises(DataFileError, match="'y' holds Python objects"):
        read_dataset(path)


def test_a_missing_extra_says_how_to_install_it(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(ImportError, match="pip install anndata"):
        read_dataset(write("x.h5ad", ""))


def test_h5ad_raw_has_its_own_features(tmp_path):
    stored = anndata.AnnData(X.to_numpy(), pd.DataFrame({"class": Y}, X.index), X.T[[]])
    stored.raw = stored
    stored[:, :1].copy().write_h5ad(path := tmp_path / "x.h5ad")
    assert_clean(read_dataset(path, "class", part="raw"))
    assert "not 'raw'" in read_dataset(path).notices[0]
