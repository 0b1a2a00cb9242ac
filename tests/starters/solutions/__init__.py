"""What a student writes by following a kit's README, where the passing examples do not show it."""

from tests.support import EXAMPLES

_TORCH_UPDATE = """\
        states, actions, rewards, next_states, ends = map(torch.as_tensor, unpack(self.recall()))
        self.optimizer.param_groups[0]["lr"] = float(rate)
        values = self.network(states).gather(1, actions[:, None])[:, 0]
        with torch.no_grad():
            targets = rewards + self.gamma * ~ends * self.network(next_states).max(dim=1).values
        self.optimizer.zero_grad()
        torch.nn.functional.mse_loss(values, targets).backward()
        self.optimizer.step()

"""
_TARGET_NETWORK = """\
    practices = 0

    def practise(self, rate):
        if self.practices % 50 == 0:
            self.target = copy.deepcopy(self.network)
        self.practices += 1
"""
_GYMNASIUM_LOOP = """\
def train_network(rng):
    learner = Learner(game.INPUTS, game.ACTIONS, GAMMA, 20_000 if game.NUMBERED else 100_000, rng)
    games, actions = game.Games(8, rng), np.zeros(8, int)
    for progress in np.linspace(0, 1, {steps}):
        states, epsilon = games.states, max(0.05, 1 - 3 * progress)
        actions = np.where(rng.random(8) < 0.95 * epsilon, actions, learner.choose(states, epsilon))
        rewards, next_states, ends = games.step(actions)
        learner.remember(states, actions, rewards * game.REWARD_SCALE, next_states, ends)
        learner.practise(0.003 * (1.01 - progress))
    return learner.network
"""


def python_learner(*, torch=False, gymnasium_steps=0):
    source = (EXAMPLES / "passes-python/learner.py").read_text()
    if torch:
        update = source[source.index("        states, actions, rew") : source.index("    def remember")]
        source = "import torch\n" + source.replace(update, _TORCH_UPDATE).replace(
            "self.seen = 0",
            "self.seen = 0\n"
            "        self.optimizer = torch.optim.Adam(self.network.parameters(), betas=(0.7, 0.999))",
        )
    if gymnasium_steps:
        source = "import copy\n" + source.partition("def train_network")[0].replace("[32]", "[64, 64]")
        source = source.replace("    def practise(self, rate):\n", _TARGET_NETWORK)
        for call in (".predict(next_states)", "(next_states)"):
            source = source.replace(f"self.network{call}", f"self.target{call}")
        source += _GYMNASIUM_LOOP.format(steps=gymnasium_steps)
    return source


# The lines that connect tutorial_dqn.py, by the function of the adapter that each goes in.
ADAPTER_LINES = {
    "load_agent": "agent = DQNAgent(4, 2)\n"
    '    agent.policy_net.load_state_dict(torch.load("dqn.pth"))\n    return agent',
    "new_agent": "return DQNAgent(inputs, actions, gamma, memory)",
    "q_values": "return agent.policy_net(torch.tensor(states))",
    "remember": "agent.buffer.append((state, action, reward, next_state, end))",
    "train": "agent.optimize()\n    agent.soft_update()",
    "choose": "return agent.select_action(state, epsilon)",
}


def filled_adapter(source, imports, bodies):
    for function, body in bodies.items():
        source = source.replace(f'raise ToDo("{function}")', body)
    return source.replace("# Import your code here.", f"{imports}\n#")
