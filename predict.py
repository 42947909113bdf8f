"""The same as `narsim predict`."""

import sys

from narsim.cli.main import main

if __name__ == "__main__":
    main(["predict", *sys.argv[1:]])
