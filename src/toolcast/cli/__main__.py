"""`python -m toolcast.cli`."""

import os
import sys

from toolcast.cli import main

if __name__ == "__main__":
    # `-m` puts the current folder first, where a tool file named `mcp.py` would hide a library.
    if not sys.flags.safe_path and sys.path[0] == os.getcwd():
        sys.path.append(sys.path.pop(0))
    main()
