"""The command line only translates, whichever program wrote the file."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import hdlss
from exports import MATRICES, SINGLES, as_file
from hdlss.cli import main
from hdlss.datasets import make_counts
from hdlss.io import dialects, read_dataset

# Their values alone would pass for counts, whatever the dialect says.
COUNTS, Y = make_counts(12, 60, depth=1e5, random_state=0)
IDS = [f"S{n}" for n in range(1, 13)]


def by_feature(text):
    """Widen an export with a row for each feature: S2's columns and B's row repeat."""
    lines = [line.split("|") for line in text.splitlines()]
    header = next(line for line in lines if any("S2" in cell for cell in line))
    own = [at for at, cell in enumerate(header) if "S2" in cell]
    rows = [
        line
        for line in lines
        if "400" not in "".join(line) or "B" not in line[0] + line[1]
    ]
    (last,) = [line for line in lines if line not in rows]
    wide = []
    for feature, line in [(None, line) for line in rows] + [
        (j, last) for j in range(60)
    ]:
        line = line + [""] * (len(header) - len(line)) * (len(line) > 1)
        more = [
            line[at].replace("S2", name)
            if feature is None
            else str(1 + COUNTS[i, feature])
            for i, name in enumerate(IDS[2:])
            for at in own
            if len(line) > 1
        ]
        cells = [re.sub(r"B$", f"B{feature}", cell) for cell in line]
        wide.append("|".join([*cells[: own[-1] + 1], *more, *cells[own[-1] + 1 :]]))
    return "\n".join(wide)


def table(header, row):
    """An export with a row for each sample."""
    rows = [
        row.format(name, "|".join(map(str, x)))
        for name, x in zip(IDS, COUNTS, strict=True)
    ]
    return "\n".join([header, *rows])


def long(header, row):
    cells = (
        row.format(IDS[i], j, count + 1) for (i, j), count in np.ndenumerate(COUNTS)
    )
    return "\n".join([header, *cells])


def names(prefix):
    return "|".join(f"{prefix}{j}" for j in range(60))


EXPORTS = {
    "DIA-NN long": long(
        "Run|Protein.Group|Precursor.Id|PG.MaxLFQ", "{0}|P{1}|p{1}|{2}"
    ),
    "Olink long": long("SampleID|OlinkID|Assay|LOD|NPX", "{0}|O{1}|A{1}|1|{2}"),
    "long": long("sample|gene|value", "{}|g{}|{}"),
    "Olink": table(
        f"Run 1|NPX Manager\nAssay|{names('A')}\nOlinkID|{names('O')}", "{}|{}"
    ),
    "mothur": table(f"label|Group|numOtus|{names('Otu')}", "0.03|{}|60|{}"),
    "PyRadiomics": table(
        f"Image|diagnostics_Image-original_Mean|{names('original_glcm_')}", "{}|-4|{}"
    ),
}


def assert_one_model(data, folder, ids=IDS):
    sheet = folder / "sheet.csv"
    pd.DataFrame({"class": Y}, ids).to_csv(sheet, index_label="sample")
    words = ["fit", data, "--samples", sheet, "--label", "class", "-o", folder / "m"]
    assert main(list(map(str, words))) == 0
    study = read_dataset(data, "class", samples=sheet)
    assert len(study.X) == 12
    written, fitted = (
        hdlss.load(folder / "m"),
        hdlss.HDLSSClassifier().fit(study.X, study.y),
    )
    assert_array_equal(written.predict_proba(study.X), fitted.predict_proba(study.X))
    assert written.normalization_ == fitted.normalization_
    if study.kind not in (None, "other"):
        assert fitted.normalization_.kind == study.kind


@pytest.mark.parametrize("name", MATRICES)
def test_a_table(name, tmp_path):
    path = tmp_path / "export.txt"
    path.write_text(as_file(EXPORTS.get(name) or by_feature(MATRICES[name][1])))
    assert_one_model(path, tmp_path)


@pytest.mark.parametrize("name", SINGLES)
def test_a_folder(name, tmp_path):
    pattern, text = SINGLES[name]
    (last,) = re.findall("^B.*$", text, re.M)
    for sample, counts in zip(IDS, COUNTS, strict=True):
        rows = [last.replace("B", f"B{j}").format(x) for j, x in enumerate(counts)]
        path = tmp_path / "data" / pattern.format(sample)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(as_file(text.replace(last, "\n".join(rows)).format(50)))
    assert_one_model(tmp_path / "data", tmp_path)


def test_every_dialect_is_tried():
    tried = {re.sub(r"\W", "", name.split()[0]).lower() for name in MATRICES | SINGLES}
    assert {dialect.key for dialect in dialects.DIALECTS} <= tried
