import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from exports import MATRICES, SHEET, SINGLES, VALUES, as_file
from hdlss.io import DataFileError, _block, read_dataset


@pytest.mark.parametrize("name", MATRICES)
def test_an_export_reads_alike_with_a_sheet_a_model_or_neither(write, name):
    kind, text = MATRICES[name]
    path = write("export.txt", as_file(text))
    found = read_dataset(path, "class", samples=write("sheet.csv", SHEET))
    assert_array_equal(found.X, VALUES)
    assert (found.y.tolist(), found.kind) == (["well", "ill"], kind)
    assert [feature[-1] for feature in found.X] == ["A", "B"]
    assert found.notices[1].startswith(f"Read as {name.split()[0]}")
    for options in {}, {"features": found.X.columns}, {"dialect": name.split()[0]}:
        pd.testing.assert_frame_equal(read_dataset(path, **options).X, found.X)


@pytest.mark.parametrize("name", SINGLES)
def test_a_folder_of_samples(tmp_path, write, name):
    pattern, text = SINGLES[name]
    for sample, values in zip(["S1", "S2"], VALUES, strict=True):
        path = tmp_path / pattern.format(sample)
        path.parent.mkdir(exist_ok=True)
        path.write_text(as_file(text.format(*values)))
    write("MANIFEST.txt", "id\tfilename\tmd5\n1a\tx\tff\n")
    found = read_dataset(tmp_path, "class", samples=write("sheet.csv", SHEET))
    assert_array_equal(found.X, VALUES)
    assert (found.y.tolist(), found.kind) == (["well", "ill"], "counts")
    assert_array_equal(read_dataset(path, features=["A", "B"]).X, VALUES[1:])
    path.write_text(as_file(text.format("oops", 1)))
    with pytest.raises(DataFileError):
        read_dataset(tmp_path)


def test_parts_and_the_choice_of_dialect(write):
    path = write("groups.txt", as_file(MATRICES["MaxQuant"][1]))
    found = read_dataset(path, part="ibaq")
    assert_array_equal(found.X, [[71, 73], [72, 74]])
    assert_array_equal(read_dataset(path, like=found.reading).X, found.X)
    with pytest.raises(DataFileError, match=r"no part is named 'TPM'.*'LFQ'"):
        read_dataset(path, part="TPM")
    with pytest.raises(DataFileError, match="no Salmon header"):
        read_dataset(path, dialect="salmon")
    taxa = write("taxa.txt", as_file(MATRICES["MetaPhlAn"][1]))
    for options in {"part": "genus"}, {"features": ["k__K|g__G"]}:
        assert_array_equal(read_dataset(taxa, **options).X, [[400], [600]])
    plain = write("plain.txt", as_file(MATRICES["mothur"][1]))
    assert "numOtus" in read_dataset(plain, dialect="plain", id_column="Group").X


def test_a_long_table_has_its_own_labels_and_one_value_a_cell(write):
    text = "sample,class,gene,count\nS1,a,A,1\nS1,a,B,2\nS2,b,A,3\n"
    found = read_dataset(write("long.csv", text), "class")
    assert_array_equal(found.X, [[1, 2], [3, np.nan]])
    assert found.y.tolist() == ["a", "b"]
    for row, message in (
        ("S2,b,A,4", "different values of 'A'"),
        ("S2,a,B,4", "differs"),
    ):
        with pytest.raises(DataFileError, match=message):
            read_dataset(write("long.csv", text + row), "class")


def joined(write, header, ids, more=None):
    matrix = pd.DataFrame([range(len(header))], ["g"], header).rename_axis("gene") + 0.5
    sheet = pd.DataFrame(
        {"sample": ids, **(more or {}), "class": list("abcd")[: len(ids)]}
    )
    paths = (
        write("x.csv", matrix.to_csv()),
        write("y.csv", sheet[::-1].to_csv(index=False)),
    )
    return read_dataset(paths[0], "class", samples=paths[1])


@pytest.mark.parametrize(
    ("header", "ids"),
    [
        (["X1.a", "X2.a", "b.3"], ["1-a", "2-a", "b 3"]),
        (["S001", "S010", "S100"], ["S1", "S10", "S100"]),
        (["Sample1", "Sample10", "Sample11"], ["1", "10", "11"]),
        (["A_S7_L001", "B_S1_L001", "C_S2_L002"], ["A", "B", "C"]),
        (["A", "B", "C"], ["run/A_1.bam", "run/B_1.bam", "run/C_1.bam"]),
        (
            ["TCGA.A1.01.01A", "TCGA.A1.02.01B", "TCGA.B1.01.06A"],
            ["TCGA-A1-01", "TCGA-A1-02", "TCGA-B1-01"],
        ),
    ],
)
def test_respelt_ids_match_with_a_notice(write, header, ids):
    found = joined(write, header, ids, {"age": [10, 1, 11]})
    assert found.y.tolist() == ["a", "b", "c"]
    assert found.notices[0] == "Joined the sample sheet by its column 'sample'."
    assert any("despite" in notice for notice in found.notices)


def test_a_match_that_is_not_one_to_one_is_refused(write):
    with pytest.raises(DataFileError, match="not one to one"):
        joined(write, ["P1_T", "P1_N", "P2_T", "P2_N"], ["P1", "P2"])
    with pytest.raises(DataFileError, match="both match its IDs, and disagree"):
        joined(write, list("1234"), list("1234"), {"tube": ["2", "1", "3", "9"]})


@pytest.mark.parametrize(
    "name", ["MRN", "PatientID", "Study No", "tube_id", "Injection order", "x7"]
)
def test_bookkeeping_is_no_feature(write, name):
    numbers = [3, 5, 8, 9, 14, 15, 21, 30][:: 1 if name == "x7" else -1]
    rows = "".join(f"{n},{n % 4}.5,{n % 3},{n % 2}\n" for n in numbers)
    found = read_dataset(
        write("x.csv", f"{name},lactic acid,ID1,class\n{rows}"), "class"
    )
    assert list(found.X) == ["lactic acid", "ID1"]


def test_features_that_would_mostly_merge_are_refused(write):
    path = write(
        "x.csv", "type,S1,S2\n" + "".join(f"t{i % 2},{i}.5,1\n" for i in range(9))
    )
    with pytest.raises(DataFileError, match="most would be merged"):
        read_dataset(path)
    assert read_dataset(path, feature_column="type").X.shape == (2, 2)


def test_missing_classes_and_the_sheets_encoding(write):
    path = write("x.csv", "gene,é,b,c,d\nA,-999,<LOD,1.5,2\nB,1,2,3,4\n")
    sheet = write("y.csv", "id,class\né,x\nb,y\nc,?\nd,z\n".encode("cp1252"))
    options = {
        "samples": sheet,
        "sheet_encoding": "cp1252",
        "missing": ["-999", "<lod", "?"],
    }
    found = read_dataset(path, "class", classes=["X", "y"], **options)
    assert_array_equal(found.X, [[np.nan, 1], [np.nan, 2]])
    assert read_dataset(path, "class", **options).y.tolist() == ["x", "y", "z"]
    with pytest.raises(DataFileError, match="no label is named 'w'"):
        read_dataset(path, "class", classes=["x", "w"], **options)


def test_parquet_either_way_round(tmp_path, write):
    X = pd.DataFrame([[1e-30, 1 / 3], [np.nan, 4]], ["S1", "S2"], ["A", 'B"\t'])
    for table in X, X.T:
        table.to_parquet(tmp_path / "x.parquet")
        found = read_dataset(
            tmp_path / "x.parquet", "class", samples=write("y.csv", SHEET)
        )
        assert_array_equal(found.X, X)


def test_the_quick_parser_agrees_and_an_error_still_has_its_line(write, monkeypatch):
    monkeypatch.setattr(_block, "_CELLS_AT_ONCE", 40)
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.lognormal(0, 9, (30, 8))).mask(rng.random((30, 8)) < 0.2)
    text = X.add_prefix("S").add_prefix("g", axis=0).rename_axis("gene").to_csv()
    assert_allclose(read_dataset(write("x.csv", text)).X, X.T, rtol=1e-11)
    with pytest.raises(DataFileError, match="line 32, column 'S1' holds 'x2'"):
        read_dataset(write("x.csv", text + "last,1,x2,3,4,5,6,7,8\n"))


def test_a_folder_of_star_output_passes_over_its_junctions(tmp_path, write):
    pattern, text = SINGLES["STAR"]
    for sample, values in zip(["S1", "S2"], VALUES, strict=True):
        write(pattern.format(sample), as_file(text.format(*values)))
        write(f"{sample}_SJ.out.tab", as_file("chr1|5|9|1|0\nchr1|15|19|1|0"))
    found = read_dataset(tmp_path, "class", samples=write("sheet.csv", SHEET))
    assert_array_equal(found.X, VALUES)
    assert any("S1_SJ.out.tab" in notice for notice in found.notices)


@pytest.mark.parametrize("name", sorted(set(SINGLES) - {"HTSeq"}))
def test_two_bare_columns_do_not_displace_a_programs_files(tmp_path, write, name):
    pattern, text = SINGLES[name]
    for sample, values in zip(["S1", "S2"], VALUES, strict=True):
        path = tmp_path / pattern.format(sample)
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_text(as_file(text.format(*values)))
    expected = read_dataset(tmp_path).X
    for sample in "S1", "S2":
        write(f"A_{sample}.stats.tab", as_file("total_reads|900\nmapped_reads|800"))
    assert read_dataset(tmp_path).X.equals(expected)


def test_every_digit_of_a_large_table_is_kept(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, 8000)) * 10.0 ** rng.integers(-12, 12, (30, 8000))
    table = pd.DataFrame(values).add_prefix("g").rename("s{}".format)
    table.T.rename_axis("gene").to_csv(tmp_path / "x.csv")
    assert_array_equal(read_dataset(tmp_path / "x.csv").X, values)


@pytest.mark.parametrize("name", ["HTSeq", "STAR"])
def test_a_file_without_a_header_keeps_its_first_gene(write, name):
    text = as_file(SINGLES[name][1].format(100, 300))
    for saved in [
        text.replace("100", "100.0").replace("9\t", "9.0\t"),
        text.replace("\n", "\t\n"),
        "Counts of run 7\n" + text,
    ]:
        assert_array_equal(read_dataset(write("S1.txt", saved)).X, VALUES[:1])


def test_a_row_of_totals_is_neither_a_feature_nor_a_sample(write):
    for name, row in [
        ("MaxQuant", "Total|||146|148|402|602||"),
        ("PyRadiomics", "Total|-9|300|700"),
    ]:
        found = read_dataset(write("x.txt", as_file(f"{MATRICES[name][1]}\n{row}")))
        assert_array_equal(found.X, VALUES)
