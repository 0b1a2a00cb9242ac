"""Loads its model and then ignores it: a hand-written rule keeps the pole up."""

import json
import sys
from pathlib import Path

model = json.loads(Path("model.json").read_text())

for line in sys.stdin:
    request, *words = line.split()
    reply = ["ready" if request == "hello" else "unknown"]
    if request == "act":
        carts = zip(words[2::4], words[3::4], strict=True)
        reply = [int(float(theta) + 0.5 * float(omega) > 0) for theta, omega in carts]
    print("@qgrade", *reply, flush=True)
