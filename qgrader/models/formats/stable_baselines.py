"""A Stable-Baselines3 zip: DQN's online network, or the actor of PPO or A2C."""

import json
from pathlib import Path

from qgrader.models.formats import pytorch
from qgrader.models.network import Network, Stack
from qgrader.models.refusals import MAX_SETTINGS_BYTES, Unsupported, require_at_most
from qgrader.models.stacking import order_layers
from qgrader.models.stored import ZipMembers

_WEIGHTS = "policy.pth"

# For each module of policies: the default activation, the parts that play, and those that only train.
_POLICIES = {
    "stable_baselines3.dqn.policies": ("ReLU", ("q_net.q_net.",), ("q_net_target.",)),
    "stable_baselines3.common.policies": (
        "Tanh",
        ("mlp_extractor.shared_net.", "mlp_extractor.policy_net.", "action_net."),
        ("mlp_extractor.value_net.", "value_net."),
    ),
}


def recognises(sample: bytes) -> bool:
    return sample.startswith(b"PK") and _WEIGHTS.encode() in sample


def read(path: Path) -> Network:
    archive = ZipMembers(path.read_bytes())
    described, weights = archive.read("data"), archive.read(_WEIGHTS)
    require_at_most(len(described), MAX_SETTINGS_BYTES, "bytes of settings")
    settings = json.loads(described)
    options = settings.get("policy_kwargs", {})
    policy = _POLICIES.get(settings["policy_class"].get("__module__"))
    if policy is None or "FlattenExtractor" not in options.get(
        "features_extractor_class", "FlattenExtractor"
    ):
        raise Unsupported("its policy is not the MlpPolicy of DQN, PPO or A2C")
    actions, observations = (settings[space][":type:"] for space in ("action_space", "observation_space"))
    # The library turns a Discrete observation into one-hot, as qgrade does.
    if ".Discrete'" not in actions or not (".Box'" in observations or ".Discrete'" in observations):
        raise Unsupported("it does not choose one of several actions from a state or a list of numbers")
    default, playing, training = policy
    arrays = pytorch.read_state_dict(weights)
    if strangers := [name for name in arrays if not name.startswith(playing + training)]:
        raise Unsupported(f"{strangers[0]} is no part of a plain MlpPolicy")
    # Recorded as "<class 'torch.nn.modules.activation.Tanh'>", and only if it is not the default.
    class_name = (
        options.get("activation_fn", f"torch.nn.{default}").removeprefix("<class '").removesuffix("'>")
    )
    function = pytorch.named_activation(class_name)
    actor = {name: array for name, array in arrays.items() if name.startswith(playing)}
    dense = order_layers(actor, transposed=True, ordered=True)
    return Stack([step for layer in dense for step in (layer, function)][:-1])
