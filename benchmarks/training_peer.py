"""Stable-Baselines3's side of training.py: `python training_peer.py GAME SEED LIMIT` prints one JSON record.

It gives the CPU time of setting up and of learning, which stops at the threshold or after LIMIT seconds.
Evaluation is left out, which favours the peer.
"""

import json
import math
import sys
import time

import gymnasium
import torch
from gymnasium_episodes import episode_returns, episode_steps
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback

# From RL Baselines3 Zoo's hyperparams/dqn.yml: CartPole-v1 here, and below it the other two, which are alike.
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
_LARGER = TUNED | {
    "learning_rate": 6.3e-4,
    "batch_size": 128,
    "buffer_size": 50_000,
    "learning_starts": 0,
    "target_update_interval": 250,
    "train_freq": 4,
    "gradient_steps": -1,
    "exploration_fraction": 0.12,
    "exploration_final_eps": 0.1,
}
ZOO = {
    "CartPole-v1": (TIMESTEPS, TUNED),
    "Acrobot-v1": (100_000, _LARGER),
    "LunarLander-v3": (100_000, _LARGER),
}


class StopAt475(BaseCallback):
    """Evaluates after every round of gradient steps, so that the first success is never missed."""

    reached = False
    evaluation_seconds = 0.0
    deadline = math.inf

    def act(self, observations):
        return self.model.predict(observations, deterministic=True)[0]

    def passes(self) -> bool:
        return bool(episode_steps(self.act, 100, 500, seed=0).mean() >= 475)

    def _on_rollout_start(self) -> None:
        began = time.process_time()
        self.reached = self.passes()
        self.evaluation_seconds += time.process_time() - began

    def _on_step(self) -> bool:
        return not self.reached and time.process_time() - self.evaluation_seconds < self.deadline


class StopAtThreshold(StopAt475):
    """Evaluates every 1,000 steps: 100 episodes, unless the first 3, 10 or 30 are far below the threshold."""

    def __init__(self, game: str) -> None:
        super().__init__()
        self.game, self.threshold = game, gymnasium.spec(game).reward_threshold

    def passes(self) -> bool:
        if self.num_timesteps % 1000:
            return False
        returns = []
        for episodes, slack in ((3, 0.6), (10, 0.3), (30, 0.1), (100, 0)):
            returns += [*episode_returns(self.game, self.act, range(len(returns), episodes))]
            if sum(returns) / episodes < self.threshold - slack * abs(self.threshold):
                return False
        return True


def main(game: str, seed: str, limit: str) -> None:
    torch.set_num_threads(1)  # more threads would only add CPU time
    timesteps, settings = ZOO[game]
    model = DQN("MlpPolicy", game, seed=int(seed), device="cpu", **settings)
    watcher = StopAt475() if game == "CartPole-v1" else StopAtThreshold(game)
    watcher.deadline = float(limit)
    began = time.process_time()
    model.learn(timesteps, callback=watcher)
    seconds = time.process_time() - began - watcher.evaluation_seconds
    record = {"setup_seconds": began, "learning_seconds": seconds, "steps": model.num_timesteps}
    print(json.dumps(record | {"reached": watcher.reached}))


if __name__ == "__main__":
    main(*sys.argv[1:])
