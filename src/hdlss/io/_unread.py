"""Formats that are not read, and the step that converts each."""

from hdlss.io._request import DataFileError

MATRIX_MARKET = (
    "this is a Matrix Market table, as from 10x, which is not read. Sum its cells by "
    "sample and save it as h5ad; scanpy.read_10x_mtx reads it."
)
_VCF = (
    "this is a VCF file, which is not read. Count its alleles with: plink --vcf FILE "
    "--recode A. Then read plink.raw."
)
_BY_ENDING = {
    ".vcf": _VCF,
    ".bcf": _VCF.replace("--vcf", "--bcf"),
    ".bed": "BED files are not read. If it is PLINK's, run: plink --bfile NAME "
    "--recode A. Then read plink.raw.",
    ".mtx": MATRIX_MARKET,
    ".h5": ".h5 files are not read. If it is from 10x, sum its cells by sample "
    "and save it as h5ad; scanpy.read_10x_h5 reads it.",
} | {
    ending: f"{ending} files are not read. Save it as CSV or xlsx."
    for ending in (".xls", ".ods", ".zip", ".tar", ".npy")
}
_BY_OPENING: dict[str | tuple[str, ...], str] = {
    "##fileformat=vcf": _VCF,
    "%%matrixmarket": MATRIX_MARKET,
    ("^database", "^dataset", "^series", "^platform", "^sample"): "this is a GEO SOFT "
    "file, which is not read. Download the series matrix of its GSE accession instead.",
}


def refuse_ending(ending: str) -> None:
    if ending in _BY_ENDING:
        raise DataFileError(_BY_ENDING[ending])


def refuse_opening(first_cell: str, ending: str) -> None:
    if ending == ".biom" and first_cell.startswith("{"):
        raise DataFileError("this BIOM file is JSON. Run: biom convert --to-hdf5.")
    for openings, message in _BY_OPENING.items():
        if first_cell.startswith(openings):
            raise DataFileError(message)
