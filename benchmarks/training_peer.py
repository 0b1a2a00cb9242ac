"""Stable-Baselines3's side of training.py: `python training_peer.py SEED` prints one JSON record.

It gives the CPU time of setting up and of learning. Evaluation is left out, which favours the peer.
"""

import json
import sys
import time

import torch
from gymnasium_episodes import episode_steps
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback

# CartPole-v1 in RL Baselines3 Zoo's hyperparams/dqn.yml.
TIMESTEPS = 50_000
TUNED = {
    "learning_rate": 2.3e-3,
    "batch_size": 64,
    "buffer_size": 100_000,
    "learning_starts": 1000,
    "gamma": 0.99,
    "target_update_interval": 10,
    "train_freq": 256,
    "gradient_steps": 128,
    "exploration_fraction": 0.16,
    "exploration_final_eps": 0.04,
    "policy_kwargs": {"net_arch": [256, 256]},
}


class StopAt475(BaseCallback):
    """Evaluates after every round of gradient steps, so that the first success is never missed."""

    reached = False
    evaluation_seconds = 0.0

    def _on_rollout_start(self) -> None:
        began = time.process_time()
        steps = episode_steps(lambda seen: self.model.predict(seen, deterministic=True)[0], 100, 500, seed=0)
        self.reached = bool(steps.mean() >= 475)
        self.evaluation_seconds += time.process_time() - began

    def _on_step(self) -> bool:
        return not self.reached


def main() -> None:
    torch.set_num_threads(1)  # more threads would only add CPU time
    model = DQN("MlpPolicy", "CartPole-v1", seed=int(sys.argv[1]), device="cpu", **TUNED)
    watcher = StopAt475()
    began = time.process_time()
    model.learn(TIMESTEPS, callback=watcher)
    seconds = time.process_time() - began - watcher.evaluation_seconds
    print(json.dumps({"setup_seconds": began, "learning_seconds": seconds, "reached": watcher.reached}))


if __name__ == "__main__":
    main()
