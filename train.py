"""The same as `narsim train`."""

import sys

from narsim.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
