"""Mutations, panels, ranks, alleles and channels, and the files that are refused."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hdlss
from hdlss.io import DataFileError, join_assays, read_dataset, read_gene_sets


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.tsv"):
        (tmp_path / name).write_text(text.replace("~", "\t"), "utf-8")
        return tmp_path / name

    return save


def test_a_maf_marks_the_genes_whose_protein_is_changed(saved):
    X = read_dataset(
        saved(
            "#version 2.4\nHugo_Symbol~Entrez_Gene_Id~Variant_Classification~"
            "Tumor_Sample_Barcode\nTP53~1~Silent~a\nTP53~1~Nonsense_Mutation~a\n"
            "TP53~1~Missense_Mutation~a\nKRAS~2~In_Frame_Del~b\nKRAS~2~3'UTR~c\n"
        )
    ).X
    assert X.to_dict("list") == {"TP53": [1, 0, 0], "KRAS": [0, 1, 0]}


def test_one_failed_olink_panel_leaves_the_other(saved):
    data = read_dataset(
        saved(
            "Panel~One~One~Two~Two~One~Two\nAssay~A~B~C~D~QC Warning~QC Warning\n"
            "OlinkID~O1~O2~O3~O4~~\ns1~1~2~3~4~Pass~Pass\ns2~1~2~3~4~Fail~Pass\n"
            "s3~1~2~3~4~Fail~Fail\n"
        )
    )
    assert_allclose(data.X, [[1, 2, 3, 4], [np.nan, np.nan, 3, 4]])
    assert data.left_out["s3"] == "failed the kit's QC"


@pytest.mark.parametrize(("unit", "kind"), [("Peak area", "intensities"), ("uM", None)])
def test_mwtab_states_its_kind_and_its_factors(saved, unit, kind):
    path = saved(
        f"#METABOLOMICS WORKBENCH\nMS_METABOLITE_DATA:UNITS   ~{unit}\n"
        "MS_METABOLITE_DATA_START\nSamples~a~b\nFactors~Group:ill | Sex:F~Group:well | "
        "Sex:M\nurea~120000~91000\nvaline~4000~2500\nMS_METABOLITE_DATA_END\n"
    )
    data = read_dataset(path, "Group", covariates="sex")
    assert (data.y.tolist(), data.kind) == (["ill", "well"], kind)
    assert data.covariates.iloc[:, 0].tolist() == ["F", "M"]


def test_a_kingdom_is_not_counted_beside_its_domain(saved):
    path = saved("60~60~0~D~2~Bacteria\n40~40~0~D~3~Eukaryota\n30~30~30~K~4~Fungi\n")
    assert list(read_dataset(path, part="domain").X) == ["Bacteria", "Eukaryota"]
    assert list(read_dataset(path, part="kingdom").X) == ["Fungi"]


@pytest.mark.parametrize("value", ["12 345,67", "12'345,67"])
def test_grouped_thousands_never_make_the_comma_the_separator(saved, value):
    rows = "".join(f"g{n};{value};{value};{value}\n" for n in range(9))
    with pytest.raises(DataFileError, match="column 'a' holds"):
        read_dataset(saved(f"gene;a;b;c\n{rows}"), decimal=",")


@pytest.mark.parametrize(
    "corner", ["Wavenumber [cm-1]", "Raman shift", "wavelength_nm"]
)
def test_a_column_of_channels_names_the_features(saved, corner):
    X = read_dataset(saved(f"{corner}~a~b~c~d\n900~1~2~3~4\n904~5~6~7~9\n")).X
    assert X.columns.tolist() == ["900", "904"]


def test_gene_sets_keep_commas_and_repeats(saved):
    path = saved("s~~1,5-AG~b\ns~~A,1.0~B,0.5\ns~~b~1,5-AG\n", "sets.gmt")
    assert read_gene_sets(path) == {"s": ["1,5-AG", "b"], "s (2)": ["A", "B"]}
    with pytest.raises(DataFileError, match="GMX"):
        read_gene_sets(saved("s~t~u\nna~na~na\nA~B~C\n", "sets.txt"))


def test_a_10x_folder_and_a_renamed_vcf_are_refused_by_name(saved, tmp_path):
    with pytest.raises(DataFileError, match="plink --vcf"):
        read_dataset(saved("##fileformat=VCFv4.2\n#CHROM~POS\n1~5\n"))
    saved("", "matrix.mtx")
    with pytest.raises(DataFileError, match="10x"):
        read_dataset(tmp_path)


def test_assays_join_by_the_sheets_rows_and_not_by_equal_ids(saved):
    sheet = saved("rna_id~ms_id~state\nr1~r2~ill\nr2~m1~well\nr3~m2~ill\n", "s.tsv")
    tables = {
        "rna": "gene~r1~r2~r3\ng~1~2~3\nh~4~6~5\n",
        "ms": "gene~m2~r2~m1\ng~3~1~2\nh~7~9~8\n",
    }
    assays = {
        name: read_dataset(saved(text), "state", samples=sheet, id_column=f"{name}_id")
        for name, text in tables.items()
    }
    X = join_assays(assays).X
    assert X["rna:g"].tolist() == X["ms:g"].tolist() == [1, 2, 3]


def test_a_table_may_start_anywhere_in_a_worksheet(tmp_path):
    book = openpyxl.Workbook()
    rows = [
        ["sample", "state", "g", "h"],
        ["a", "ill", 1, 2],
        ["b", None, 3, "#DIV/0!"],
    ]
    for r, row in enumerate(rows, 4):
        for c, value in enumerate(row, 3):
            book.active.cell(r, c, value)
    book.active.merge_cells("D5:D6")
    book.save(tmp_path / "t.xlsx")
    data = read_dataset(tmp_path / "t.xlsx", "state")
    assert data.y.tolist() == ["ill", "ill"]
    assert_allclose(data.X, [[1, 2], [3, np.nan]])


def test_a_flipped_allele_is_counted_back(saved):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        rng.binomial(2, 0.4, (80, 30)), columns=[f"rs{n}_A" for n in range(30)]
    )
    model = hdlss.HDLSSClassifier().fit(X, X.iloc[:, :3].sum(axis=1) > 2)
    other = X.assign(rs0_A=2 - X["rs0_A"]).rename(columns={"rs0_A": "rs0_G"})
    predictor = hdlss.CohortPredictor(model)
    assert_allclose(predictor.predict_proba(other), model.predict_proba(X))
    # T could be A on the other strand.
    assert predictor.match(X.rename(columns={"rs0_A": "rs0_T"})).missing == ["rs0_A"]
    path = saved(
        "FID IID PAT MAT SEX PHENOTYPE rs0_G rs1_A\nf a 0 0 1 1 0 1\nf b 0 0 1 1 NA 2\n"
    )
    assert_allclose(
        read_dataset(path, features=X.columns).X[["rs0_A", "rs1_A"]],
        [[2, 1], [np.nan, 2]],
    )


@pytest.mark.parametrize("form", ["X{}", "{}.0"])
def test_channels_match_however_they_are_written(form):
    X, y = hdlss.datasets.make_latent_classification(40, 30, random_state=0)
    model = hdlss.HDLSSClassifier().fit(
        pd.DataFrame(X, columns=[str(1100 + n) for n in range(30)]), y
    )
    other = pd.DataFrame(X, columns=[form.format(1100 + n) for n in range(30)])
    assert not hdlss.CohortPredictor(model).match(other).missing


def test_a_stray_word_does_not_drop_a_sample_whose_id_is_respelt(saved):
    sheet = saved("patient~state\nP-1~ill\nP-2~well\nP-3~ill\n", "s.tsv")
    path = saved("gene~P-1-01A~P-2-01A~P-3-01A\ng~about 1~2~3\nh~4~6~5\ni~7~9~8\n")
    with pytest.raises(DataFileError, match="holds 'about 1'"):
        read_dataset(path, "state", samples=sheet)


def test_a_sample_of_a_maf_gets_the_same_answer_alone(saved):
    rng = np.random.default_rng(0)
    is_mutated = rng.random((60, 25)) < 0.3
    header = "Hugo_Symbol~Tumor_Sample_Barcode\n"
    rows = [f"G{gene}~s{sample}\n" for sample, gene in np.argwhere(is_mutated)]
    X = read_dataset(saved(header + "".join(rows))).X
    model = hdlss.HDLSSClassifier().fit(X, is_mutated[:, :2].any(axis=1))
    first = "".join(row for row in rows if row.endswith("~s0\n"))
    alone = read_dataset(saved(header + first), features=X.columns).X
    answer = hdlss.CohortPredictor(model).predict_proba(alone)
    assert_allclose(answer, model.predict_proba(X[:1]))
