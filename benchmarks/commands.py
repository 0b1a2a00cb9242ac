"""Whole commands on varied inputs, of the usual size and of ten times that.

    python benchmarks/commands.py [--rounds 3]

Exits with 1 if a check of the reference takes over a second or 100 MB.
"""

import argparse
import json
import math
import random
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import QGRADE, timed, typical

EXAMPLES = Path(__file__).resolve().parent.parent / "submissions_example"


def copy_of(example, folder, **edits):
    """An example with text replaced in its files: main_py=(old, new)."""
    shutil.copytree(EXAMPLES / example, folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name, (old, new) in edits.items():
        path = folder / name.replace("_", ".")
        assert old in path.read_text(), f"{path.name} no longer holds {old}"
        path.write_text(path.read_text().replace(old, new))
    return folder


def wide_model(path, width):
    """A trained network, padded to this width and given a square layer that changes nothing."""
    first, tanh, last = json.loads((EXAMPLES / "balances-model-only/model.json").read_text())
    units, chance = first["units"], random.Random(0)

    def row(inputs, kept=()):
        return [*kept, *(round(chance.gauss(0, 1e-9), 14) for _ in range(inputs - len(kept)))]

    def linear(rows, bias):
        return {"type": "linear", "units": len(rows), "weights": rows, "bias": row(len(rows), bias)}

    passing_on = [row(width, [float(at == unit) for at in range(units)]) for unit in range(width)]
    layers = [
        linear(first["weights"] + [row(4) for _ in range(width - units)], first["bias"]),
        tanh | {"units": width},
        linear(passing_on, []),
        linear([row(width, weights) for weights in last["weights"]], last["bias"]),
    ]
    path.write_text(json.dumps(layers))
    return path


def with_logs(folder, count):
    (folder / "runs").mkdir()
    for run in range(count):
        lines = (f"{step},{math.sin(step + run):.6f}\n" for step in range(1000))
        (folder / f"runs/run{run}.csv").write_text("".join(lines))
    return folder


def cases(scratch):
    """A label, the arguments, and the exit code that shows that the command did its work."""
    timed(QGRADE, "reference", "export", scratch / "reference.zip")
    yield "check, the reference", ["check", scratch / "reference.zip"], 0
    for language in ("python", "java", "cpp"):
        yield f"check, the {language} kit", ["check", EXAMPLES / f"passes-{language}"], 0
    yield "check, a model alone", ["check", EXAMPLES / "balances-model-only"], 1
    yield "check, a buggy table learner", ["check", EXAMPLES / "mean-not-max"], 1
    slow = copy_of("passes-python", scratch / "slow", protocol_py=("(FIRST_RATE /", "(0.001 * FIRST_RATE /"))
    # `network` and `replay` would only wait out their time limits for it.
    (scratch / "chain.toml").write_text("[points]\nnetwork = 0\nreplay = 0")
    yield "check, a slow learner's chains", ["check", slow, "-a", scratch / "chain.toml"], 1
    for logs in (20, 200):
        ignoring = with_logs(copy_of("model-not-used", scratch / f"ignoring{logs}"), logs)
        yield f"check, scrambling {logs} files", ["check", ignoring], 1
    for episodes in (100, 1000):
        (rules := scratch / f"{episodes}.toml").write_text(f"[balance]\nepisodes = {episodes}")
        page = ["check", scratch / "reference.zip", "-a", rules, "--html", scratch / "report.html"]
        yield f"check --html, {episodes:,} episodes", page, 0
    for logs in (200, 2000):
        folder = with_logs(copy_of("passes-python", scratch / f"work{logs}"), logs)
        yield f"pack, {logs:,} files", ["pack", folder, "-o", scratch / "packed.zip"], 0
    # Last, since making these raises the peak memory that children inherit.
    for width in (256, 810):
        yield f"score, {width**2:,} weights", ["score", wide_model(scratch / f"{width}.json", width)], 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    rounds, costs = parser.parse_args().rounds, []
    with TemporaryDirectory() as scratch:
        for label, arguments, code in cases(Path(scratch)):
            costs.append(typical([timed(QGRADE, *arguments, exit_code=code) for _ in range(rounds)]))
            print(f"{label:34}{costs[-1].seconds:7.2f} s{costs[-1].megabytes:6.0f} MB", flush=True)
    return int(costs[0].seconds > 1 or costs[0].megabytes > 100)


if __name__ == "__main__":
    sys.exit(main())
