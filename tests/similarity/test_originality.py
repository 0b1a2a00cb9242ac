import json
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save
from typer.testing import CliRunner

from qgrader.checks.model import originality
from qgrader.checks.model.originality import reference_findings
from qgrader.cli.reference import app
from qgrader.fingerprints.weights import has_reference_mark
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


@pytest.mark.parametrize(
    ("change", "paths"),
    [
        (lambda numbers: numbers, ["net.safetensors"]),
        (lambda numbers: (numbers * 1.001).round(5), ["net.safetensors"]),
        (lambda numbers: numbers + 0.1, []),
    ],
)
def test_a_reference_model_is_found_in_another_format(findings, change, paths):
    layers = json.loads((REFERENCE / "models" / "cartpole.json").read_text())
    tensors = {
        f"{number}.{name}": change(np.array(layer[key], np.float32))
        for number, layer in enumerate(layers)
        for name, key in [("weight", "weights"), ("bias", "bias")]
        if key in layer
    }
    assert [finding.path for finding in findings({"net.safetensors": save(tensors)})] == paths


def test_a_model_that_the_reference_trains_is_found(findings, tmp_path):
    path = tmp_path / "model.json"
    CliRunner().invoke(app, ["train", "chain", "--seed", "7", "-o", str(path)], catch_exceptions=False)
    assert [finding.path for finding in findings(KIT | {"model.json": path.read_bytes()})] == ["model.json"]


def test_the_references_hashes_are_kept_until_its_code_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(originality, "_reference_folder", lambda: tmp_path)
    read = originality._reference_hashes.__wrapped__
    (tmp_path / "a.py").write_text(LEARNERS[0])
    first = read().tolist()
    assert len(list((tmp_path / "__pycache__").iterdir())) == 1 and read().tolist() == first
    (tmp_path / "b.py").write_text(LEARNERS[1])
    assert set(read().tolist()) > set(first)


def test_honest_weights_and_exact_tables_have_no_mark():
    draw = np.random.default_rng(0)
    arrays = [draw.normal(size=size) for size in (12, 16, 32, 64, 5000) for _ in range(40)]
    arrays += [change(one) for one in arrays for change in (np.float16, lambda w: w.round(1), np.sign)]
    for gamma in [*np.linspace(0.5, 0.999, 500), np.exp(-14 * 7.3e-4)]:
        powers = gamma ** np.arange(16)
        arrays += [powers, powers.cumsum(), 20 * powers - powers.cumsum()]
    assert not any(map(has_reference_mark, arrays))


@pytest.mark.parametrize(
    ("folder", "count"), [("vendor", 1), ("third_party/a", 1), (".venv/lib/site-packages", 0)]
)
def test_the_reference_is_found_in_any_folder_but_an_installation_of_qgrade(findings, folder, count):
    copy = {f"{folder}/qlearner/{path.name}": path.read_bytes() for path in REFERENCE.glob("*.py")}
    assert len(findings(KIT | copy)) == count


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
