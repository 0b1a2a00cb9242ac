"""Would start, but build.bash never says how. It should end with: echo "To run: python3 main.py"."""

import sys

for line in sys.stdin:
    print("@qgrade", "ready" if line.startswith("hello") else "unknown", flush=True)
