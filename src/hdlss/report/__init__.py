"""An evaluation as one HTML page."""

from hdlss.report._page import write_report

__all__ = ["write_report"]
