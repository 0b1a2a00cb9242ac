"""check50's side of peers.py: the student's network for 100 × 500 Gymnasium steps, and nothing else."""

import check50
import check50.py


@check50.check()
def balances():
    """balances the pole"""
    import gymnasium

    network = check50.py.import_("agent.py").load("model.json")
    game = gymnasium.make("CartPole-v1")
    steps = 0
    for seed in range(100):
        observation, _ = game.reset(seed=seed)
        over = False
        while not over:
            action = int(network.forward(observation[None]).argmax())
            observation, _, ended, out_of_time, _ = game.step(action)
            over = ended or out_of_time
            steps += 1
    if steps < 100 * 475:
        raise check50.Failure(f"expected at least 475 steps an episode, not {steps / 100}")
