"""Exports that the stored cases do not show, packed files, and what is no sample."""

import bz2
import lzma
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from hdlss.cli import main
from hdlss.io import DataFileError, read_dataset
from hdlss.io._numbers import JOINT, NumberParser

VALUES = [[11, 13], [12, 14]]
SHEET = "sample,class\nS1,well\nS2,ill\n"
# With ¦ for a tab. Each holds VALUES for the samples S1 and S2.
TABLES = {
    "Kraken combined": "#Number of Samples: 2\n#S1¦a.txt\n#S2¦b.txt\n"
    "#perc¦tot_all¦tot_lvl¦S1_all¦S1_lvl¦S2_all¦S2_lvl¦lvl_type¦taxid¦name\n"
    "90¦50¦0¦24¦0¦26¦0¦G¦5¦ "
    " G\n40¦23¦20¦11¦9¦12¦11¦S¦6¦    A\n50¦27¦27¦13¦13¦14¦14¦S¦7¦    B",
    "Kraken mpa": "#Classification¦S1¦S2\nd__K¦24¦26\nd__K|s__A¦11¦12\nd__K|s__B¦13¦14",
    "Bracken": "name¦taxonomy_id¦taxonomy_lvl¦S1_num¦S1_frac¦S2_num¦S2_frac\n"
    "A¦5¦S¦11¦0.4¦12¦0.4\nB¦6¦S¦13¦0.6¦14¦0.6",
    "MaxQuant SILAC": "Protein IDs¦Ratio H/L¦Ratio H/L normalized¦Ratio H/L normalized "
    "S1¦Ratio H/L count S1¦Ratio H/L normalized S2¦Intensity "
    "S1\nA¦1¦2¦11¦3¦12¦9\nB¦1¦2¦13¦3¦14¦9",
    "MS-DIAL": "¦¦Class¦a¦a¦b¦NA\n¦¦File type¦Sample¦Blank¦Sample¦NA\n"
    "¦¦Batch ID¦1¦1¦1¦Average\n"
    "Alignment ID¦Average Rt(min)¦Metabolite "
    "name¦S1¦blank¦S2¦a\n0¦1.5¦A¦11¦1¦12¦6\n1¦2.5¦B¦13¦1¦14¦7",
    "Nightingale": "¦Results\n¦Sample id¦Total-C¦Remnant-C\n¦Unit¦mmol/l¦mmol/l\n"
    "¦Success %¦1¦1\nx¦S1¦11¦13\n¦S2¦12¦14",
    "Proteome Discoverer": "Master¦Accession¦# PSMs¦Abundance: F1: Sample, "
    "S1¦Abundance: F2: Sample, S2\nMaster Protein¦A¦3¦11¦12\nMaster Protein "
    "Candidate¦C¦3¦1¦2\nMaster Protein¦B¦3¦13¦14",
    "Olink": "SampleID¦OlinkID¦Assay¦AssayType¦NPX¦SampleQC\n"
    "S1¦O1¦A¦assay¦11¦PASS\nS1¦O2¦B¦assay¦13¦WARN\nS1¦O3¦X¦ext_ctrl¦1¦PASS\n"
    "S2¦O1¦A¦assay¦12¦PASS\nS2¦O2¦B¦assay¦14¦PASS\nS3¦O1¦A¦assay¦9¦FAIL\n"
    "S3¦O2¦B¦assay¦9¦FAIL",
}


@pytest.mark.parametrize("name", TABLES)
def test_an_export_gives_its_values_with_or_without_a_sheet(write, name):
    path = write("export.txt", TABLES[name].replace("¦", "\t"))
    found = read_dataset(path, "class", samples=write("sheet.csv", SHEET))
    assert_array_equal(found.X, VALUES)
    assert found.y.tolist() == ["well", "ill"]
    assert f"Read as {name.split()[0]}" in str(found)
    assert_array_equal(read_dataset(path).X, VALUES)
    if name == "Olink":
        assert found.left_out["S3"] == "failed the kit's QC"


@pytest.mark.parametrize(
    "report",
    [
        "5.0¦2¦2¦U¦0¦unclassified\n95.0¦40¦0¦R¦1¦root\n50.0¦{}¦3¦S¦6¦  A\n"
        "1¦2¦2¦S1¦8¦   A x\n45.0¦{}¦4¦S¦7¦  B",
        "95.0¦40¦0¦7¦6¦R¦1¦root\n50.0¦{}¦3¦7¦6¦S¦6¦  A\n45.0¦{}¦4¦7¦6¦S¦7¦  B",
        "d__K¦40\nd__K|s__A¦{}\nd__K|s__B¦{}",
    ],
)
def test_a_folder_of_kraken_reports(tmp_path, write, report):
    for name, values in zip(["S1", "S2"], VALUES, strict=True):
        write(f"{name}.kreport", report.format(*values).replace("¦", "\t"))
    assert_array_equal(read_dataset(tmp_path).X, VALUES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "<Header>\nCodeClass,Name,Count\nEndogenous1s,A,1\n</Code_Summary>",
            "PlexSet",
        ),
        ("<Header>\nCodeClass,Name,Count\nEndogenous,A,1\n", "cut short"),
        ("ID,S1 Unmethylated Signal,S1 Detection Pval\ncg1,5,0\n", "beta values"),
    ],
)
def test_what_would_be_misread_is_refused(write, text, cause):
    with pytest.raises(DataFileError, match=cause):
        read_dataset(write("export.txt", text))


def test_biom_qza_and_packed_text(tmp_path, write):
    matrix = sparse.csr_array(VALUES)
    with h5py.File(tmp_path / "table.biom", "w") as file:
        file["sample/ids"], file["observation/ids"] = ["S1", "S2"], ["A", "B"]
        for part in ("data", "indices", "indptr"):
            file[f"sample/matrix/{part}"] = getattr(matrix, part)
    with zipfile.ZipFile(tmp_path / "table.qza", "w") as archive:
        archive.write(tmp_path / "table.biom", "1f2e/data/feature-table.biom")
    text = "\ufeffgene,S1,S2\nA,11,12\nB,13,14\n".encode()
    write("table.csv.bz2", bz2.compress(text))
    write("table.csv.xz", lzma.compress(text))
    sheet = write("sheet.csv", "\ufeffclass,sample\nwell,S1\nill,S2\n")
    for path in tmp_path.glob("table.*"):
        found = read_dataset(path, "class", samples=sheet, encoding="utf-8")
        assert_array_equal(found.X, VALUES)
    with pytest.raises(DataFileError, match="cannot be read"):
        read_dataset(write("cut.csv.xz", lzma.compress(text)[:-20]))


def test_bytes_that_are_no_utf8_are_refused(tmp_path):
    labels = np.char.encode(["type é", "type è"], "latin-1")
    np.savez(tmp_path / "data.npz", X=VALUES, y=labels)
    with pytest.raises(DataFileError, match="not UTF-8"):
        read_dataset(tmp_path / "data.npz")


def test_genotypes_sodium_and_patterns(write):
    path = write(
        "data.csv",
        "id,allele,state,NA,K,qc_1,QC_2\n"
        "a,Aa,Case,1,2,0,0\nb,aa,case,3,4,0,0\nc,AA,Case,5,6,0,0\n",
    )
    found = read_dataset(path, "allele", ignore="qc_*")
    assert (found.y.tolist(), found.X.columns.tolist()) == (
        ["Aa", "aa", "AA"],
        ["NA", "K"],
    )
    assert read_dataset(path, "state").y.nunique() == 1
    with pytest.raises(DataFileError, match="no column is named 'zz"):
        read_dataset(path, "state", ignore="zz*")


def test_a_workbook_with_two_sheets_of_numbers_is_refused(tmp_path):
    values = pd.DataFrame(np.ones((4, 3)), list("abcd")).add_prefix("g")
    clinical = pd.DataFrame(np.ones((4, 9)), list("abcd")).assign(group=list("xxyy"))
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        values.to_excel(book, sheet_name="Genes")
        clinical.to_excel(book, sheet_name="Clinical")
    with pytest.raises(DataFileError, match=r"'Genes', 'Clinical'.*`part=`"):
        read_dataset(path, "group")
    assert read_dataset(path, "group", samples=path).X.shape == (4, 3)


def test_parquet_keeps_its_types(tmp_path):
    table = pd.DataFrame(
        {
            "id": ["007", "008", "009"],
            "zip": ["0150", "0151", "0152"],
            "site": pd.Categorical(["1", "2", "3"]),
            "ill": [True, False, True],
            "a": np.float32([0.1, np.nan, 1.23]),
            "b": [836, 1, 5],
        }
    )
    table.to_parquet(tmp_path / "data.parquet")
    found = read_dataset(tmp_path / "data.parquet", "ill", covariates="site")
    assert_array_equal(found.X, table[["a", "b"]].astype(float))
    assert found.X.index.tolist() == ["007", "008", "009"]
    assert found.covariates["site"].tolist() == ["1", "2", "3"]


def intensities():
    rng = np.random.default_rng(0)
    logs = rng.normal(15, 2, (200, 1)) + rng.normal(0, 0.5, (200, 16))
    return pd.DataFrame(np.exp(logs)).add_prefix("S").rename(index="P{}".format)


@pytest.mark.parametrize("scale", [np.asarray, np.log2])
def test_what_is_no_sample_gets_no_call(tmp_path, monkeypatch, scale):
    monkeypatch.chdir(tmp_path)
    table, rng = intensities().apply(scale), np.random.default_rng(1)
    others = {
        "first half": table.iloc[:, :8].sum(axis=1),
        "chance": rng.random(200),
        "heaviness": rng.uniform(40, 300, 200),
        "pieces": (table.mean(axis=1).rank() // 20 + 1),
    }
    table.to_csv("clean.csv")
    table.assign(**others).to_csv("data.csv", float_format="%.5g")
    assert not read_dataset("clean.csv").left_out.any()
    sheet = pd.Series(np.arange(20) % 2, [*table, *others], name="class")
    sheet.to_csv("sheet.csv")
    assert len(read_dataset("data.csv", "class", samples="sheet.csv").X) == 16
    assert (
        main(
            [
                "fit",
                "clean.csv",
                "--samples",
                "sheet.csv",
                "--label",
                "class",
                "-o",
                "m.hdlss",
            ]
        )
        == 0
    )
    assert main(["predict", "m.hdlss", "data.csv", "-o", "calls.csv"]) == 0
    calls = pd.read_csv("calls.csv", index_col=0)
    assert calls.index[calls["prediction"].isna()].tolist() == list(others)
    assert calls["note"][-4:].str.startswith("no sample").all()


def test_a_faint_sample_and_a_study_of_logs_are_samples(tmp_path):
    table = intensities()
    table["S0"] /= 500
    table[["S1", "S2"]] = np.log2(table[["S1", "S2"]])
    table.to_csv(tmp_path / "data.csv")
    assert len(read_dataset(tmp_path / "data.csv").X) == 16


def test_a_class_too_small_to_learn_is_named_with_the_option(write, capsys):
    rows = [f"s{n},{label},{n}.5" for n, label in enumerate(["a b", "c"] * 4 + ["d"])]
    path = write("data.csv", "\n".join(["id,y,x", *rows]))
    assert main(["evaluate", str(path), "--label", "y"]) == 1
    assert (
        "'d' (1). To leave them out, pass --classes 'a b' c" in capsys.readouterr().err
    )


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(
        st.from_regex(r"-?[0-9]{0,9}\.?[0-9]{0,9}|NA?|[0-9.e-]{0,4}", fullmatch=True),
        min_size=1,
        max_size=4,
    )
)
def test_the_numbers_are_pythons(cells):
    values, is_text = NumberParser(cells, None, []).parse(JOINT.join(cells))
    for cell, value, marked in zip(cells, values, is_text, strict=True):
        try:
            expected, is_word = float(cell), False
        except ValueError:
            expected, is_word = np.nan, cell not in ("", "NA", "--")
        assert_array_equal([value, marked], [expected, is_word])
