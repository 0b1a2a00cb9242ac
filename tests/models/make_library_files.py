"""Writes library_files.json: tiny models saved by the real libraries, with each library's own Q-values.

Run it in an environment with torch, keras, stable-baselines3, tensorflow, safetensors and onnxscript:
    python tests/models/make_library_files.py
"""

import base64
import json
import lzma
import os
import pickle
import sys
import tempfile
import zipfile
from itertools import pairwise
from pathlib import Path

import keras
import numpy as np
import onnx
import stable_baselines3 as sb3
import tensorflow as tf
import torch
from safetensors.torch import save_file
from torch import nn

OBSERVATIONS = np.random.default_rng(0).normal(size=(3, 4)).astype(np.float32)
X = torch.tensor(OBSERVATIONS)
FILES = {}


def packed(name):
    # PyTorch's legacy format records where torch is installed.
    data = Path(name).read_bytes().replace(sys.prefix.encode(), b"_" * len(sys.prefix.encode()))
    return base64.b64encode(lzma.compress(data)).decode()


def keep(name, values=None, activation=None, beside=()):
    """With no values, the file must be refused. `activation` is given where the file does not record it."""
    FILES[name] = {
        "values": None if values is None else values.tolist(),
        "activation": activation,
        "xz": packed(name),
        "beside": {other: packed(other) for other in beside},
    }


def sequential(activation=nn.ReLU, bias=True, sizes=(4, 5, 5, 2)):
    layers = [part for a, b in pairwise(sizes) for part in (nn.Linear(a, b, bias), activation())]
    return nn.Sequential(*layers[:-1])


def renamed(network, names, order):
    dense = [layer for layer in network if isinstance(layer, nn.Linear)]
    return nn.ModuleDict({names[index]: dense[index] for index in order}).state_dict()


class Agent:
    def __init__(self, network):
        self.network, self.epsilon = network, 0.1


class Dueling(nn.Module):
    def __init__(self):
        super().__init__()
        self.value, self.advantage = sequential(sizes=(4, 5, 1)), sequential()

    def forward(self, x):
        advantage = self.advantage(x)
        return self.value(x) + advantage - advantage.mean(1, keepdim=True)


def object_files():
    net = sequential(lambda: nn.LeakyReLU(0.2), sizes=(4, 20, 5, 2)).eval()
    torch.save({"network": net, "loss": nn.MSELoss()}, "module-and-loss.pt")
    keep("module-and-loss.pt", net(X))
    torch.save(net, "whole-legacy.pt", _use_new_zipfile_serialization=False)
    keep("whole-legacy.pt", net(X))
    torch.onnx.export(net, (X[:1],), "default.onnx")
    graph = onnx.load("default.onnx", load_external_data=False)
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces
    Path("default.onnx").write_bytes(graph.SerializeToString())
    keep("default.onnx", net(X), beside=["default.onnx.data"])
    dueling = Dueling().eval()
    torch.onnx.export(dueling, (X[:1],), "dueling.onnx", dynamo=False)
    keep("dueling.onnx", dueling(X))
    net = sequential()
    memory = [(step, 1.0, False) for step in range(3)] * 150_000
    torch.save({"net": net.state_dict(), "loss": nn.CrossEntropyLoss(torch.ones(2))}, "state-and-loss.pt")
    torch.save({"net": net.state_dict(), "memory": memory}, "replay.pt")
    torch.save(
        {"a": net.state_dict(), "memory": memory, "b": sequential().state_dict()}, "split-by-replay.pt"
    )
    keep("split-by-replay.pt")
    for name in ("state-and-loss.pt", "replay.pt"):
        keep(name, net(X), "relu")
    torch.save({"target": net.state_dict(), "online": nn.ModuleList([sequential()])}, "target-only.pt")
    torch.save(Agent(net), "agent.pt")
    torch.save(nn.ModuleList([net]), "class-legacy.pt", _use_new_zipfile_serialization=False)
    torch.save(nn.Embedding(4, 4, dtype=torch.float32).state_dict(prefix="embed."), "embedding.pt")
    Path("agent.pkl").write_bytes(pickle.dumps(Agent(net)))
    for name in ("target-only.pt", "agent.pt", "class-legacy.pt", "embedding.pt", "agent.pkl"):
        keep(name)


def torch_files():
    net = sequential()
    optimizer = torch.optim.Adam(net.parameters())
    net(X).sum().backward()
    optimizer.step()
    checkpoint = {"target_net": sequential().state_dict(), "policy_net": net.state_dict()}
    checkpoint |= {"optimizer": optimizer.state_dict(), "epsilon": 0.05, "rewards": np.arange(9.0)}
    strided = {key: torch.stack([value.t(), value.t()])[1].t() for key, value in net.state_dict().items()}
    for name, saved in {
        "state.pth": net.state_dict(),
        "checkpoint.pt": checkpoint,
        "strided.pt": strided,
        "parameters.pt": dict(net.named_parameters()),
        "out-of-order.pt": renamed(net, ["input", "hidden", "output"], [2, 0, 1]),
    }.items():
        torch.save(saved, name)
        keep(name, net(X), "relu")
    torch.save(checkpoint, "legacy.pt", _use_new_zipfile_serialization=False)
    keep("legacy.pt", net(X), "relu")
    torch.onnx.export(net, (X[:1],), "torch.onnx", dynamo=False)
    keep("torch.onnx", net(X))
    for kind in ("float16", "bfloat16", "float64"):
        net = sequential(nn.Tanh).to(getattr(torch, kind))
        torch.save(net.state_dict(), f"{kind}.pt")
        save_file(net.state_dict(), f"{kind}.safetensors")
        keep(f"{kind}.pt", net.float()(X), "tanh")
        keep(f"{kind}.safetensors", net(X), "tanh")
    deep = sequential(nn.Tanh, bias=False, sizes=(4, *[3] * 10, 2))
    for parameter in deep.parameters():
        nn.init.orthogonal_(parameter)
    save_file(renamed(deep, [f"fc{number}" for number in range(1, 12)], range(11)), "deep.safetensors")
    keep("deep.safetensors", deep(X), "tanh")
    whole = nn.Sequential(
        sequential(nn.GELU), nn.LeakyReLU(0.3), nn.Dropout(), nn.Linear(2, 2), nn.SELU()
    ).eval()
    torch.save(whole, "whole.pt")
    keep("whole.pt", whole(X))
    heads = nn.ModuleDict({"body": nn.Linear(4, 5), "value": nn.Linear(5, 1), "advantage": nn.Linear(5, 2)})
    for name, saved in {
        "dueling.pt": heads.state_dict(),
        "whole-unknown-wiring.pt": heads,
        "batch-norm.pt": sequential(lambda: nn.BatchNorm1d(5)).state_dict(),
        "layer-norm.pt": sequential(lambda: nn.LayerNorm(5)).state_dict(),
        "two-networks.pt": {"a": sequential().state_dict(), "b": sequential().state_dict()},
    }.items():
        torch.save(saved, name)
        keep(name)


def keras_files():
    def dense(units, activation=None, **options):
        return keras.layers.Dense(units, activation, bias_initializer="random_normal", **options)

    def save(model, *names, playable=True, activation=None):
        for name in names:
            (model.save_weights if ".weights." in name else model.save)(name)
            keep(name, model.predict(OBSERVATIONS, verbose=0) if playable else None, activation)

    layers = [
        dense(5, "elu", name="z"),
        keras.layers.Dropout(0.5),
        dense(5, use_bias=False),
        keras.layers.LeakyReLU(),
    ]
    model = keras.Sequential([keras.Input((4,)), *layers, dense(5, "swish", name="a"), dense(2)])
    model.compile("adam", "mse")
    model.train_on_batch(OBSERVATIONS, OBSERVATIONS[:, :2])
    save(model, "mixed.keras", "mixed.h5")
    deep = keras.Sequential([keras.Input((4,)), *[dense(3, "tanh") for _ in range(11)], dense(2)])
    save(deep, "deep.keras")
    save(deep, "deep.weights.h5", activation="tanh")
    start = keras.Input((4,))
    body = dense(5, "sigmoid")(start)
    save(keras.Model(start, dense(2)(body)), "functional.keras", "functional.h5")
    save(keras.Model(start, keras.layers.Add()([dense(5)(body), body])), "residual.keras", playable=False)
    objects = [dense(5, keras.layers.LeakyReLU(0.1)), dense(5, keras.layers.ReLU()), dense(2, tf.nn.tanh)]
    save(keras.Sequential([keras.Input((4,)), *objects]), "objects.keras", "objects.h5")
    tf.train.Checkpoint(model=deep).write("checkpoint")
    keep("checkpoint.index")

    class Subclassed(keras.Model):
        def __init__(self, made, order, units):
            super().__init__()
            self.order = order
            for name, size in zip(made.split(), units, strict=True):
                setattr(self, name, dense(size, "relu" if size > 2 else None))

        def call(self, x):
            for name in self.order.split():
                x = getattr(self, name)(x)
            return x

    for name, made, units, playable in [
        ("numbered", "fc1 fc2 fc3 out", (5, 5, 5, 2), True),
        ("sized", "start middle end", (6, 5, 2), True),
        ("worded", "first second third fourth out", (5, 5, 5, 5, 2), False),
        ("unnamed", "start middle upper out", (5, 5, 5, 2), False),
    ]:
        order = made.replace("middle upper", "upper middle")
        (model := Subclassed(made, order, units))(OBSERVATIONS)
        save(model, f"{name}.weights.h5", playable=playable, activation="relu")
    normalised = keras.Sequential([keras.Input((4,)), dense(5), keras.layers.BatchNormalization(), dense(2)])
    save(normalised, "batch-norm.h5", "batch-norm.weights.h5", playable=False)


def stable_baselines_files():
    for name, algorithm, options in [
        ("dqn.zip", sb3.DQN, {}),
        ("dqn-tanh.zip", sb3.DQN, {"activation_fn": nn.Tanh}),
        ("dqn-lake.zip", sb3.DQN, {}),
        ("ppo.zip", sb3.PPO, {}),
        ("a2c-leaky.zip", sb3.A2C, {"activation_fn": nn.LeakyReLU}),
    ]:
        game, seen = ("FrozenLake-v1", torch.arange(16)) if "lake" in name else ("CartPole-v1", X)
        agent = algorithm("MlpPolicy", game, policy_kwargs={"net_arch": [5, 5], **options}, seed=0)
        policy = agent.policy
        if algorithm is sb3.DQN:
            policy.q_net_target.q_net[0].reset_parameters()
        # The schedules are pickled functions, which record the path of their source file.
        agent.save("saved.zip", exclude=["lr_schedule", "exploration_schedule", "clip_range"])
        with zipfile.ZipFile("saved.zip") as saved, zipfile.ZipFile(name, "w") as kept:
            for member in saved.namelist():
                if member != "system_info.txt":
                    kept.writestr(member, saved.read(member))
        is_dqn = algorithm is sb3.DQN
        keep(name, policy.q_net(seen) if is_dqn else policy.action_net(policy.mlp_extractor.forward_actor(X)))


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name("library_files.json")
    keras.utils.set_random_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        torch_files()
        object_files()
        keras_files()
        stable_baselines_files()
    entries = ",\n".join(f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in FILES.items())
    target.write_text(f'{{"observations": {OBSERVATIONS.tolist()}, "files": {{\n{entries}\n}}}}\n')
