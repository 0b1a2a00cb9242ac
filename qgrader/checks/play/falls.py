"""Why the pole fell, read from the episodes and from the network's own Q-values."""

import numpy as np

from qgrader.checks.play.returns import ONE_ACTION_HINT
from qgrader.games import CartGame
from qgrader.models import Network
from qgrader.players.episodes import Episodes
from qgrader.results import Finding

# Cart-pole states: upright and calm, and about to fall, each to both sides.
_GOOD_STATES = np.array([[0, 0, 0, 0], [0.05, 0, 0.01, -0.02], [-0.05, 0, -0.01, 0.02]], dtype=np.float32)
_BAD_STATES = np.array([[0, -1, 0.19, 1.5], [0, 1, -0.19, -1.5]], dtype=np.float32)
_FEWEST_MOVES = 20


def good_and_bad_values(network: Network | None) -> dict[str, float]:
    """The best Q-value in good states and in bad ones."""
    if network is None:
        return {}
    good, bad = (float(network(states).max(axis=1).mean()) for states in (_GOOD_STATES, _BAD_STATES))
    return {"good_state_value": round(good, 4), "bad_state_value": round(bad, 4)}


def diagnose(episodes: Episodes, network: Network | None) -> list[Finding]:
    seconds = episodes.game.cap if np.isfinite(episodes.game.cap) else episodes.game.target
    fell, off_track = (
        int(episodes.ended(how)[episodes.returns < seconds].sum()) for how in ("fell", "off-track")
    )
    if not fell + off_track:
        return []  # The program failed first, and that finding says why.
    tally = (
        f"Of {len(episodes.returns):,} episodes, {fell:,} ended with the pole down"
        + (f" and {off_track:,} off the track" if off_track else "")
        + f" before {seconds:g} s."
    )
    code, cause, hint = _cause(episodes, off_track > fell)
    findings = [Finding(code, "error", f"{cause} {tally}".strip(), hint)]

    gap = good_and_bad_values(network)
    if gap and gap["good_state_value"] <= gap["bad_state_value"]:
        message = (
            f"The network values an upright pole at {gap['good_state_value']:.3g} and a falling one at "
            f"{gap['bad_state_value']:.3g}. Good states should be worth more."
        )
        hint = "Check the reward's sign, that a fall does not bootstrap, and that you saved after training."
        findings.append(Finding("bad-states-valued-higher", "warning", message, hint))
    return findings


def _cause(episodes: Episodes, mostly_off_track: bool) -> tuple[str, str, str]:
    game, moves = episodes.game, episodes.moves
    assert isinstance(game, CartGame)
    forces, tilts = game.force(moves.actions), game.tilt(moves.observations)
    if not np.ptp(forces):
        what = "pushed right" if forces[0] > 0 else "pushed left" if forces[0] < 0 else "used no force"
        return (
            "one-action-only",
            f"Every move was the same: it always {what}.",
            ONE_ACTION_HINT,
        )
    # Pushing mostly one way tips the pole the other way, so the fault must show on both sides.
    sides = [forces[tilts * side > np.median(np.abs(tilts))] * side for side in (1, -1)]
    if all(len(pushes) >= _FEWEST_MOVES and (pushes < 0).mean() > 0.8 for pushes in sides):
        return (
            "pushes-wrong-way",
            "Whichever way the pole leans, the cart is pushed so that it leans further.",
            "See that the actions are not swapped, and that you take the largest Q-value, not the smallest.",
        )
    if forces.min() >= 0 or forces.max() <= 0:
        return (
            "falls-early",
            "The cart was only ever pushed one way.",
            "In this game the answer is a force from -1 to 1, not the index of an action.",
        )
    if mostly_off_track:
        return (
            "drifts-off-track",
            "The pole stays up, but the cart drifts off the track.",
            "Give the network x and v, count leaving the track as a failure, and train from starts "
            "all along the track with γ near 1.",
        )
    return (
        "falls-early",
        "",
        "Scale the inputs, the same way in training and in play. Train longer, and save the best network "
        "that you saw rather than the last. The replay in `qgrade check --html report.html` shows "
        "how it falls.",
    )
