"""Deep Q-learning as tutorials write it, knowing nothing of qgrade."""

import random
from collections import deque

import gymnasium
import numpy as np
import torch
from torch import nn


class DQNAgent:
    def __init__(self, state_size, action_size, gamma=0.99, buffer_size=10_000):
        self.action_size, self.gamma = action_size, gamma
        self.policy_net, self.target_net = (
            nn.Sequential(
                nn.Linear(state_size, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, action_size)
            )
            for _ in range(2)
        )
        self.target_net.load_state_dict(self.policy_net.state_dict())
        self.optimizer = torch.optim.Adam(self.policy_net.parameters(), lr=1e-3)
        self.buffer = deque(maxlen=buffer_size)

    def select_action(self, state, epsilon):
        if random.random() < epsilon:
            return random.randrange(self.action_size)
        with torch.no_grad():
            return self.policy_net(torch.tensor(state)).argmax().item()

    def optimize(self):
        if len(self.buffer) < 64:
            return
        columns = zip(*random.sample(self.buffer, 64), strict=True)
        states, actions, rewards, next_states, dones = (torch.tensor(np.array(c)) for c in columns)
        q = self.policy_net(states).gather(1, actions.unsqueeze(1)).squeeze(1)
        with torch.no_grad():
            target = rewards.float() + self.gamma * self.target_net(next_states).max(1).values * ~dones
        self.optimizer.zero_grad()
        nn.functional.smooth_l1_loss(q, target).backward()
        self.optimizer.step()

    def soft_update(self, tau=0.01):
        for target, source in zip(self.target_net.parameters(), self.policy_net.parameters(), strict=True):
            target.data.lerp_(source.data, tau)


def main():
    random.seed(0)
    torch.manual_seed(0)
    env, agent, epsilon, returns = gymnasium.make("CartPole-v1"), DQNAgent(4, 2), 1.0, []
    for episode in range(2000):
        state, _ = env.reset(seed=episode)
        done, total = False, 0
        while not done:
            action = agent.select_action(state, epsilon)
            next_state, reward, terminated, truncated, _ = env.step(action)
            agent.buffer.append((state, action, reward, next_state, terminated))
            agent.optimize()
            agent.soft_update()
            state, done, total = next_state, terminated or truncated, total + reward
        epsilon = max(0.02, epsilon * 0.97)
        returns.append(total)
        if min(returns[-5:]) >= 400:
            break
    torch.save(agent.policy_net.state_dict(), "dqn.pth")


if __name__ == "__main__":
    main()
