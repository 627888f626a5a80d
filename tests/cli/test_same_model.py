"""The command line only translates, whichever program wrote the file."""

import re

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import hdlss
from exports import SINGLES, WRITERS, as_file
from hdlss.cli import main
from hdlss.datasets import make_counts
from hdlss.io import dialects, read_dataset

# Their values alone would pass for counts, whatever the dialect says.
COUNTS, Y = make_counts(12, 60, depth=1e5, random_state=0)
IDS = [f"S{n}" for n in range(1, 13)]


def assert_one_model(data, folder, ids=IDS):
    sheet = folder / "sheet.csv"
    pd.DataFrame({"class": Y}, ids).to_csv(sheet, index_label="sample")
    words = ["fit", data, "--samples", sheet, "--label", "class", "-o", folder / "m"]
    assert main(list(map(str, words))) == 0
    study = read_dataset(data, "class", samples=sheet)
    assert len(study.X) == 12
    assert any(notice.startswith("Read as") for notice in study.notices)
    written, fitted = (
        hdlss.load(folder / "m"),
        hdlss.HDLSSClassifier().fit(study.X, study.y),
    )
    assert_array_equal(written.predict_proba(study.X), fitted.predict_proba(study.X))
    assert written.normalization_ == fitted.normalization_
    if study.kind not in (None, "other"):
        assert fitted.normalization_.kind == study.kind


@pytest.mark.parametrize("name", WRITERS)
def test_a_table(name, tmp_path):
    path = tmp_path / "export.txt"
    path.write_text(
        as_file(WRITERS[name](pd.DataFrame(COUNTS + 1, IDS).add_prefix("F")))
    )
    assert_one_model(path, tmp_path)


@pytest.mark.parametrize("name", SINGLES)
def test_a_folder(name, tmp_path):
    pattern, text = SINGLES[name]
    (last,) = re.findall(r"^(?:Endogenous\|)?B.*$", text, re.M)
    for sample, counts in zip(IDS, COUNTS, strict=True):
        rows = [last.replace("B", f"B{j}").format(x) for j, x in enumerate(counts)]
        path = tmp_path / "data" / pattern.format(sample)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(as_file(text.replace(last, "\n".join(rows)).format(50)))
    assert_one_model(tmp_path / "data", tmp_path)


def test_every_dialect_is_tried():
    tried = {re.sub(r"\W", "", name.split()[0]).lower() for name in WRITERS | SINGLES}
    # A MAF holds no measured values, and is tried in tests/io/test_other_files.py.
    assert {dialect.key for dialect in dialects.DIALECTS} <= tried | {"maf"}
