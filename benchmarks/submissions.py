"""Different, passing Python submissions for the benchmarks: a 4-32-2 numpy network and a table learner.

    python benchmarks/submissions.py FOLDER COUNT

Each part of the program is drawn from several ways to write it, and each student has statistics of their
own. The network is the reference's, with every hidden unit split unevenly in two, shuffled and disturbed.
"""

import json
import random
import sys
from importlib.resources import files
from pathlib import Path
from string import Template

import numpy as np

from qgrader.archives.writing import write_archive

PARTS = Path(__file__).with_name("submission_parts.txt")
NAMES = {
    "Network": ["Network", "QNet", "Brain", "Mlp", "ValueModel"],
    "Table": ["Table", "QTable", "TabularAgent", "ChainLearner"],
    "obs": ["obs", "states", "inputs", "batch", "observations"],
    "hidden": ["hidden", "h", "layer", "activations"],
    "rate": ["rate", "lr", "step_size", "eta"],
    "memory": ["memory", "replay", "experience", "buffer"],
}


def make_submission(path: Path, number: int) -> None:
    """Write one student's zip. The same number gives the same bytes."""
    chance = random.Random(number)
    words = {key: chance.choice(names) for key, names in NAMES.items()}
    words |= {"alpha": round(chance.uniform(0.2, 1), 2), "episodes": chance.randrange(200, 900, 50)}
    sources = {"analysis.py": _analysis(chance)}
    for file in PARTS.read_text().split("=== ")[1:]:
        name, _, body = file.partition("\n")
        chosen = [chance.choice(part.split("--- or\n")) for part in body.split("--- then\n")]
        sources[name] = Template("".join(chosen)).substitute(words)
    sources["model.json"] = json.dumps(_model(np.random.default_rng(number)))
    sources["build.bash"] = '#!/bin/bash\necho "To run: python3 main.py"\n'
    write_archive(path, {name: text.encode() for name, text in sources.items()})


def _model(generator):
    first, activation, last = json.loads(files("qlearner").joinpath("models/cartpole.json").read_text())
    units = generator.permutation(32) % first["units"]
    signs = generator.choice([-1, 1], 32)  # tanh is odd

    def disturbed(values):
        return (values * generator.normal(1, 0.01, values.shape)).tolist()

    weights = disturbed(np.array(first["weights"])[units] * signs[:, None])
    bias = disturbed(np.array(first["bias"])[units] * signs)
    shares = generator.uniform(0.2, 1, 32)
    shares *= signs / np.bincount(units, shares)[units]
    return [
        {"type": "linear", "units": 32, "weights": weights, "bias": bias},
        {"type": activation["type"], "units": 32},
        last | {"weights": (np.array(last["weights"])[:, units] * shares).tolist()},
    ]


def _analysis(chance):
    """Statistics of the learning curve, in expressions that no two students share."""
    lines = ['"""Numbers for the write-up."""', "import numpy as np", ""]
    count = chance.randint(5, 9)
    for number in range(count):
        known = ["curve"]
        lines += ["", f"def statistic_{number}(curve):"]
        for name in chance.sample(
            ["trend", "noise", "gain", "level", "spread", "peak"], chance.randint(3, 6)
        ):
            lines.append(f"    {name} = {_expression(chance, known, 3)}")
            known.append(name)
        lines += [f"    return float(np.mean({known[-1]}))", ""]
    calls = ", ".join(f"statistic_{number}(curve)" for number in range(count))
    return "\n".join([*lines, "", "def summarise(curve):", f"    return [{calls}]", ""])


def _expression(chance, known, depth):
    if depth == 0 or chance.random() < 0.15:
        return chance.choice(known)
    form = chance.choice(
        ["({} + {})", "({} - {})", "{} * {}", "{} / (1 + abs({}))", "np.maximum({}, {})", "np.cumsum({})",
         "{}[::-1]", "np.where({} > 0.5, {}, 0)", "({}) ** 2", "np.roll({}, 3)"]
    )  # fmt: skip
    return form.format(*(_expression(chance, known, depth - 1) for _ in range(form.count("{}"))))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for student in range(int(sys.argv[2])):
        make_submission(folder / f"student{student:04}.zip", student)
