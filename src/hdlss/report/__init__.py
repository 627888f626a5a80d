"""An evaluation as one HTML page, or as figures for a paper."""

from hdlss.report._figures import write_figures
from hdlss.report._modules import write_modules
from hdlss.report._page import write_report

__all__ = ["write_figures", "write_modules", "write_report"]
