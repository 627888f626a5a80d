"""Extraction of a few components from many features."""

from hdlss.decomposition._ica import InfomaxICA
from hdlss.decomposition._keca import KECA
from hdlss.decomposition._mmi import MMI
from hdlss.decomposition._pca import HDLSSPCA

__all__ = ["HDLSSPCA", "KECA", "MMI", "InfomaxICA"]
