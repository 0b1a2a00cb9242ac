"""A colon is missing."""

import sys

for line in sys.stdin
    print("@qgrade ready", flush=True)
