#!/usr/bin/env python
"""The same as `tenure manage`."""

import sys

from tenure_site.cli import main

if __name__ == "__main__":
    main(["manage", *sys.argv[1:]], prog_name="tenure")
