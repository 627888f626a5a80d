"""The ``hdlss`` command."""

from hdlss.cli._main import main

__all__ = ["main"]
