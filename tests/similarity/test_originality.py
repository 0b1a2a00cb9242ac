import json
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save

from qgrader.checks.model.originality import reference_findings
from qgrader.models import find_models
from qgrader.starters import LANGUAGES, kit_files
from tests.similarity.programs import disguised_python
from tests.similarity.solutions import LEARNERS
from tests.support import ROOT

REFERENCE = ROOT / "reference" / "qlearner"
KIT = kit_files("python", "cartpole")


@pytest.fixture
def findings(submit):
    def find(files):
        submission = submit(files)
        return reference_findings(submission, find_models(submission.root, submission.files))

    return find


def test_the_reference_is_found_with_other_names_and_layout_in_one_file(findings):
    code = "\n".join(disguised_python(path.read_text()) for path in REFERENCE.glob("*.py"))
    [finding] = findings({"src/mine.py": code})
    assert (finding.code, finding.severity, finding.path) == ("matches-reference", "review", "src/mine.py")


def test_the_reference_network_is_found_inside_a_kit(findings):
    [finding] = findings(
        KIT | {"brain.py": "\n" * 50 + disguised_python((REFERENCE / "network.py").read_text())}
    )
    assert finding.path == "brain.py"
    assert finding.line > 50


@pytest.mark.parametrize("path", sorted((REFERENCE / "models").iterdir()), ids=lambda path: path.name)
def test_each_reference_model_is_found(findings, path):
    [finding] = findings({"mine.dat": json.dumps(json.loads(path.read_text()), indent=3)})
    assert (finding.code, finding.path) == ("matches-reference", "mine.dat")


@pytest.mark.parametrize(("change", "paths"), [(0, ["net.safetensors"]), (0.1, [])])
def test_a_reference_model_is_found_in_another_format(findings, change, paths):
    layers = json.loads((REFERENCE / "models" / "cartpole.json").read_text())
    tensors = {
        f"{number}.{name}": np.array(layer[key], np.float32) + change
        for number, layer in enumerate(layers)
        for name, key in [("weight", "weights"), ("bias", "bias")]
        if key in layer
    }
    assert [finding.path for finding in findings({"net.safetensors": save(tensors)})] == paths


@pytest.mark.parametrize("game", ["cartpole", "course"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_completed_kit_is_not_the_reference(findings, language, game):
    folder = ROOT / "submissions_example" / f"passes-{language}"
    completed = {name: (folder / name).read_bytes() for name in (LANGUAGES[language].learner, "model.json")}
    assert findings(kit_files(language, game) | completed) == []


def test_a_long_list_of_settings_is_not_the_reference(findings):
    settings = "".join(f"setting_{n} = {n}\n" for n in range(500))
    fields = "".join(f"self.field_{n} = field_{n}\n" for n in range(500))
    assert findings({"settings.py": settings + fields}) == []


def test_independent_work_is_not_the_reference(findings):
    library = Path(sysconfig.get_path("stdlib"))
    unrelated = {
        name: (library / name).read_bytes() for name in ("statistics.py", "random.py", "argparse.py")
    }
    learners = {f"learner{number}.py": learner for number, learner in enumerate(LEARNERS)}
    assert findings(KIT | learners | unrelated) == []
