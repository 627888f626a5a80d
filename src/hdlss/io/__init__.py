"""Reading users' files."""

from hdlss.io._dataset import Dataset
from hdlss.io._read import read_dataset
from hdlss.io._request import DataFileError

__all__ = ["DataFileError", "Dataset", "read_dataset"]
