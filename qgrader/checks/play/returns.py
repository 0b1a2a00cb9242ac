"""What the episodes of any game show, when their mean return is below the target."""

import numpy as np

from qgrader.players.episodes import Episodes
from qgrader.players.summary import figure
from qgrader.results import Finding

ONE_ACTION_HINT = (
    "Print the Q-values in a few states. If they never change order, the network is untrained, "
    "saturated by unscaled inputs, or not loaded."
)
_ENDINGS = {
    "timeout": "ran out of steps",
    "goal": "reached the goal",
    "hole": "fell in a hole",
    "won": "were won",
}


def diagnose(episodes: Episodes) -> list[Finding]:
    if episodes.failure:
        return []  # That finding says why.
    counts = {ending: int(episodes.ended(ending).sum()) for ending in episodes.game.endings}
    words = _ENDINGS | ({"timeout": "lasted"} if "fell" in counts else {})
    tally = ", ".join(f"{count:,} {words.get(ending, ending)}" for ending, count in counts.items() if count)
    code, seen, hint = _what_was_seen(episodes, counts)
    return [Finding(code, "error", f"{seen} Of {len(episodes.returns):,} episodes, {tally}.", hint)]


def _what_was_seen(episodes: Episodes, counts: dict[str, int]) -> tuple[str, str, str]:
    game, actions = episodes.game, episodes.moves.actions
    if not np.ptp(actions):
        return "one-action-only", f"Every move was action {actions[0]}.", ONE_ACTION_HINT
    if counts.get("goal") == 0:
        return (
            "never-reaches-goal",
            "No episode reached the goal.",
            "Count how often training reaches it. If it never does, explore more and longer. If it does, "
            "save that network, and do not treat running out of steps as an ending in the target.",
        )
    if not episodes.credit:
        return (
            "no-better-than-random",
            f"The mean return is no higher than {game.floor:g}, where credit starts.",
            "Check that you saved after training, and that play uses training's inputs and actions.",
        )
    return (
        "below-target",
        f"The mean return is {figure(game.target - episodes.mean)} short of the target.",
        "Train longer, and save the best network that you saw rather than the last. "
        "`qgrade check --html report.html` shows a poor and a typical episode.",
    )
