"""Saved models that only their own program can load: TensorFlow's, and pickled agents."""

import re
from pathlib import Path

from qgrader.models.network import Network
from qgrader.models.refusals import MaybeAModel, NotAModel, Unsupported
from qgrader.models.unpickling import PICKLE

_SEARCHED_BYTES = 200_000
# A checkpoint's index is a table whose first key is empty, and which ends in this number.
_INDEX_START = re.compile(rb"\0\0[\2-\x0c]\x08")
_INDEX_END = b"\x57\xfb\x80\x8b\x24\x75\x47\xdb"
_SAVED_MODEL = re.compile(rb"\x08\x01\x12.{1,4}\n.{1,3}[\n\x12]", re.S)
_TENSORFLOW = "it is part of a TensorFlow {}, whose wiring only TensorFlow and your code know"
# The classes and keys of a pickled network, and not of a pickled log or replay buffer.
_NETWORK = re.compile(
    rb"torch\.nn\.|\w\.weight|keras\.|sklearn\."
    rb"|(?:Agent|DQN|Net|Network|MLP|Model|Learner)(?:\x94?\x93|\n[qr])"
    rb"|[\1-\x0f\0](?:[wW]1|weights|kernel|q_table)"
)


def recognises(sample: bytes) -> bool:
    return any(mark.match(sample) for mark in (PICKLE, _INDEX_START, _SAVED_MODEL))


def read(path: Path) -> Network:
    with open(path, "rb") as file:
        data = file.read(_SEARCHED_BYTES)
    if data.endswith(_INDEX_END):
        # A SavedModel keeps one in its variables folder, and is one model with it.
        kind = MaybeAModel if path.name == "variables.index" else Unsupported
        raise kind(_TENSORFLOW.format("checkpoint"))
    if _SAVED_MODEL.match(data):
        raise Unsupported(_TENSORFLOW.format("SavedModel"))
    if PICKLE.match(data):
        kind = Unsupported if _NETWORK.search(data) else MaybeAModel
        raise kind("it is a pickle of Python objects, which only your program can load")
    raise NotAModel("its content is in no format that qgrade knows")
