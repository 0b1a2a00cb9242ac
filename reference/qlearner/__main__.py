"""Under the grader, answer its requests. For a person, show the pole balancing, or another game."""

import os
import sys

if os.environ.get("QGRADE"):
    from .protocol import serve

    serve()
else:
    from .show import show

    sys.exit(show(*sys.argv[1:2]))
