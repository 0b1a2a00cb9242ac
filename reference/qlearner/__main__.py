"""Under the grader, answer its requests. For a person, show the pole balancing."""

import os

if os.environ.get("QGRADE"):
    from .protocol import serve

    serve()
