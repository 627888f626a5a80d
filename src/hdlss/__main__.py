"""Runs the command line as ``python -m hdlss``."""

import sys

from hdlss.cli import main

if __name__ == "__main__":
    sys.exit(main())
