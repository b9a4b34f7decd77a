"""The `rbf` command."""

import signal
import sys

from ._native import run_command


def main() -> int:
    """Run the command line in `sys.argv`, and return the exit status."""
    # Python's own handler would hold Ctrl-C back until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return 0 if run_command(["rbf", *sys.argv[1:]]) else 1


if __name__ == "__main__":
    sys.exit(main())
