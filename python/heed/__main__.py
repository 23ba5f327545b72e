"""The heed command, which is the C++ program inside the extension module."""

import os
import sys

from . import _core


def main() -> int:
    return _core.run_program([b"heed", *map(os.fsencode, sys.argv[1:])])


if __name__ == "__main__":
    sys.exit(main())
