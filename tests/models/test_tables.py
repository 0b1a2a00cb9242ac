"""Q-tables as people save them, and the arrays of the same size that are not tables."""

import json
import pickle
from collections import defaultdict

import numpy as np
import pytest

from qgrader.models import SavedModel, Shape, find_models
from qgrader.players.saved_model import playable
from tests.models.samples import LIBRARY, library_file, load, refusal, written
from tests.support import write_tree

LAKE = Shape(16, 4, numbered=True)
STATES = np.arange(16)[:, None]
Q = np.random.default_rng(0).normal(size=(16, 4)).round(5)
Q[[5, 15]] = 0
REACHED = {state: row for state, row in enumerate(Q.tolist()) if any(row)}
VISITS = np.arange(64).reshape(16, 4) % 7
LOG = np.column_stack([np.arange(1, 17), Q[:, 1:]])


def table(rows, header="", gap=",", end="\n"):
    return end.join([header, *(gap.join(map(str, row)) for row in rows), ""]).lstrip()


NUMBERED = [[state, *row] for state, row in enumerate(Q)]
FORMS = {
    "npy": written(np.save, Q),
    "npy, an action a row": written(np.save, Q.T),
    "npy of a dictionary": written(np.save, {state: np.array(row) for state, row in REACHED.items()}),
    "npz": written(np.savez, Q),
    "npz with logs": written(np.savez_compressed, q=Q, n=VISITS, target_q=-Q, rewards=np.ones(99), gamma=0.9),
    "json": json.dumps(Q.tolist()),
    "json with settings": json.dumps({"alpha": 0.1, "table": Q.tolist(), "rewards": [0, 1] * 99}),
    "json by state": json.dumps(REACHED, indent=4).encode("utf-16"),
    "json by state and action": json.dumps({s: dict(enumerate(row)) for s, row in REACHED.items()}),
    "json by pair": json.dumps({str(place): value for place, value in np.ndenumerate(Q)}),
    "savetxt": written(np.savetxt, Q, header="after 5000 episodes"),
    "csv": table(Q),
    "csv with a header": table(Q, "left,down,right,up", end="\r\n").encode("utf-8-sig"),
    "csv with a title": table(Q, "Trained for 5000 episodes\n\nleft,down,right,up", end=",\n"),
    "csv from pandas": table(NUMBERED, ",0,1,2,3"),
    "csv from pandas, no index": table(Q, "0,1,2,3"),
    "csv of reached states": table([[s, *row] for s, row in REACHED.items()][::-1], "State,a,b,c,d"),
    "csv with more columns": table(
        [[*row, "", int(np.argmax(row[1:])), "a note"] for row in NUMBERED], "state,0,1,2,3,,best_action,note"
    ),
    "spaces and decimal commas": table(Q, gap=" ").replace(".", ","),
    "csv of reached states from pandas": table([[s, *row] for s, row in REACHED.items()], ",0,1,2,3"),
    "csv by pair": table([[*place, value] for place, value in np.ndenumerate(Q)], "state,action,q"),
    "csv with decimal commas": table(Q, gap=";").replace(".", ","),
    "tsv": table(NUMBERED, gap="\t").encode("utf-16"),
    **{f"pickle {n}": pickle.dumps(Q, n) for n in (2, 4, 5)},
    "pickled defaultdict": pickle.dumps(defaultdict(list, REACHED)),
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_values(tmp_path, form):
    np.testing.assert_array_equal(load(tmp_path, as_bytes(FORMS[form]), LAKE)(STATES), Q)
    assert [model.name for model in find_models(tmp_path, ["saved"], LAKE)] == ["saved"]
    assert not any(model.network for model in find_models(tmp_path, ["saved"], Shape(16, 4)))


def test_logs_and_other_arrays_leave_one_model(tmp_path):
    others = {
        "n.npy": written(np.save, VISITS),
        "td_errors.npy": written(np.save, -Q),
        "taxi.npy": written(np.save, np.ones((500, 6)) / 3),
        "snapshots.npy": written(np.save, np.stack([Q, Q])),
        "a.csv": table(-Q, "episode,reward,loss,epsilon"),
        "b.csv": table(LOG),
        "c.json": json.dumps(LOG.tolist()),
        "d.npy": written(np.save, LOG),
        "e.csv": table([[state, *row] for state, row in enumerate(Q)], "Episode,a,b,c,d"),
        "config.json": json.dumps({"sizes": [16, 4], "map": ["SFFF", "FHFH", "FFFH", "HFFG"]}),
        "notes.txt": "Got 0.74\n",
    }
    assert find_models(write_tree(tmp_path, others), list(others), LAKE) == []
    files = others | {"mine.npy": FORMS["npy"], "policy.npy": written(np.save, np.eye(4)[Q.argmax(axis=1)])}
    assert [model.name for model in find_models(write_tree(tmp_path, files), list(files), LAKE)] == [
        "mine.npy"
    ]


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        (written(np.save, Q * np.nan), "no-model", "NaN"),
        (table(Q).replace(str(Q[7, 1]), "#N/A"), "no-model", "#N/A"),
        (table(Q).replace(str(Q[0, 0]), ""), "no-model", "not a number"),
        (written(np.savez, q1=Q, q2=-Q), "unsupported-model", "several tables"),
        (written(np.save, Q.reshape(4, 4, 4)), "unsupported-model", "which state"),
        (written(np.save, Q[:9]), "no-model", "16 states and 4 actions"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_table_that_cannot_play_says_why(tmp_path, content, code, cause):
    finding = refusal(tmp_path, as_bytes(content), LAKE)
    assert finding.code == code and cause in finding.message


def test_a_networks_layer_is_not_taken_for_a_table(tmp_path):
    by_position = written(np.savez, np.eye(16), np.ones(16), Q, np.ones(4))
    for data in (by_position, written(np.savez, W1=np.eye(16), W2=Q)):
        assert load(tmp_path, data, LAKE).needs_activation


def test_stable_baselines_plays_a_numbered_game(tmp_path):
    model = SavedModel("m", load(tmp_path, library_file("dqn-lake.zip"), LAKE), None)
    np.testing.assert_allclose(
        playable(model, None, LAKE)(STATES), LIBRARY["dqn-lake.zip"]["values"], atol=1e-6
    )
