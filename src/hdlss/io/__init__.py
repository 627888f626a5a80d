"""Reading users' files."""

from hdlss.io._assays import join_assays
from hdlss.io._dataset import Dataset
from hdlss.io._gene_sets import read_gene_sets
from hdlss.io._read import read_dataset
from hdlss.io._request import DataFileError
from hdlss.io._signature import read_signature
from hdlss.io._studies import join_studies

__all__ = [
    "DataFileError",
    "Dataset",
    "join_assays",
    "join_studies",
    "read_dataset",
    "read_gene_sets",
    "read_signature",
]
