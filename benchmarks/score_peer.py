"""Stable-Baselines3's side of `score` in peers.py: `python score_peer.py train|evaluate MODEL`."""

import sys

from stable_baselines3 import DQN


def train(path):
    from training_peer import TIMESTEPS, TUNED, StopAt475

    for seed in range(10):
        model, watcher = DQN("MlpPolicy", "CartPole-v1", seed=seed, device="cpu", **TUNED), StopAt475()
        model.learn(TIMESTEPS, callback=watcher)
        if watcher.reached:
            model.save(path)
            return
    sys.exit("Stable-Baselines3 did not reach 475 on any seed.")


def evaluate(path):
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    games = make_vec_env("CartPole-v1", n_envs=100, seed=0)
    print(evaluate_policy(DQN.load(path, device="cpu"), games, n_eval_episodes=100)[0])


if __name__ == "__main__":
    {"train": train, "evaluate": evaluate}[sys.argv[1]](sys.argv[2])
