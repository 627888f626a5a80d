"""Assays' files are joined by ID, in Python and on the command line."""

import numpy as np
import pandas as pd
import pytest

import hdlss
from hdlss.cli import main
from hdlss.io import DataFileError, join_assays, read_dataset

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")


def read(tmp_path, **texts):
    for name, text in texts.items():
        (tmp_path / f"{name}.csv").write_text(text)
    return {name: read_dataset(tmp_path / f"{name}.csv", "y") for name in texts}


RNA = "id,y,TP53,MYC\nP-01,ill,1,2\nP-02,well,3,4\nP-03,ill,5,6\n"


def test_samples_join_by_id_and_one_who_lacks_an_assay_stays(tmp_path):
    proteins = "id,y,TP53\nP.04,Well,9\nP.02,well,8\nP.01,ill,7\n"
    joined = join_assays(read(tmp_path, rna=RNA, proteins=proteins))
    assert joined.X.columns.tolist() == ["rna:TP53", "rna:MYC", "proteins:TP53"]
    np.testing.assert_array_equal(
        joined.X, [[1, 2, 7], [3, 4, 8], [5, 6, np.nan], [np.nan, np.nan, 9]]
    )
    assert joined.y.tolist() == ["ill", "well", "ill", "well"]
    assert "2 with rna, proteins; " in str(joined).replace(" and ", ", ")
    assert "1 with proteins only" in str(joined)


@pytest.mark.parametrize(
    ("proteins", "cause"),
    [
        ("id,y,A\nP-01,well,7\nP-02,well,8\n", "differ in the outcome of 'P-01'"),
        ("id,y,A\nleft,ill,7\nright,well,8\n", "shares no sample"),
        ("y,A\nill,7.5\nwell,8.5\nill,1.5\n", "never by position"),
    ],
)
def test_a_doubtful_join_is_refused(tmp_path, proteins, cause):
    with pytest.raises(DataFileError, match=cause):
        join_assays(read(tmp_path, rna=RNA, proteins=proteins))


def test_the_commands_give_pythons_model(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    both, sheet = "--assay rna=rna.tsv --assay proteins=proteins.csv", "samples.csv"
    study = (
        f"{both} --samples {sheet} --label diagnosis --normalize proteins=intensities"
    )
    for command in (
        "demo --two-assays --write .",
        f"evaluate {study} --method hdlss --repeats 1 --no-learning-curve",
        f"fit {study} --orientation rna=samples-in-columns -o model.hdlss",
        f"predict model.hdlss {both} -o both.csv --explain why.csv",
        f"predict model.hdlss {both} -o both.csv --explain why.csv",
        "predict model.hdlss --assay RNA=rna.tsv -o rna.csv",
        f"validate model.hdlss {both} --samples {sheet} --label diagnosis "
        "--overrule training-overlap",
        "inspect model.hdlss",
    ):
        assert main(command.split()) == 0, command
    printed = capsys.readouterr().out
    assert "Without proteins" in printed
    assert "12 with rna only" in printed
    files = {"rna": "rna.tsv", "proteins": "proteins.csv"}
    data = join_assays(
        {name: read_dataset(f, "diagnosis", samples=sheet) for name, f in files.items()}
    )
    model = hdlss.HDLSSClassifier(
        assays=data.assays, normalize={"proteins": "intensities"}
    ).fit(data.X, data.y)
    table = pd.read_csv("both.csv", index_col="sample")
    np.testing.assert_allclose(
        table["probability_tumour"], model.predict_proba(data.X)[:, 1], atol=1e-5
    )
    assert table["note"].str.contains("proteins").sum() == 12
    np.testing.assert_allclose(
        pd.read_csv("rna.csv")["probability_tumour"][-12:],
        table["probability_tumour"][-12:],
    )
    for command, cause in [
        ("predict model.hdlss rna.tsv -o out.csv", "--assay NAME=FILE"),
        ("predict model.hdlss --assay dna=rna.tsv -o out.csv", "no assay 'dna'"),
    ]:
        assert main(command.split()) == 1
        assert cause in capsys.readouterr().err
