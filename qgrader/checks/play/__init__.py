"""balance: the pole stays up, on average, for 95% of the target time."""

from msgspec.structs import replace

from qgrader.assignment import BalanceRules
from qgrader.checks.attempt import Attempt
from qgrader.checks.model.who_plays import cast
from qgrader.checks.outcome import Outcome
from qgrader.checks.play.falls import diagnose, value_gap
from qgrader.errors import SubmissionError
from qgrader.players.episodes import CUT_SHORT, Episodes
from qgrader.players.saved_model import greedy
from qgrader.players.summary import capped_mean, interval, summarise
from qgrader.results import Finding

# The totals played in turn while the result is too close to call.
_MORE_EPISODES = (300, 1000)


def check(attempt: Attempt) -> Outcome:
    casting, rules = attempt.once(cast), attempt.assignment.balance
    findings = [casting.refusal] if casting.refusal else []
    if not (casting.player and casting.episodes):
        findings += attempt.unreported_failure()
        findings += [] if attempt.assignment.points.model else casting.faults
        return Outcome("skipped", "Needs a saved model that the program or the grader can play", findings)

    episodes = _play_until_clear(attempt, casting.episodes)
    mean = capped_mean(episodes, rules)
    passed = mean >= round(rules.pass_seconds, 9)
    metrics = summarise(episodes, casting.player, rules)
    metrics.update(value_gap(casting.network))
    findings += [episodes.failure] if episodes.failure else []
    if passed:
        findings = [replace(finding, severity="warning") for finding in findings]
    else:
        findings += diagnose(episodes, casting.network, rules)
        if casting.player == "model" and not casting.faults:
            findings += [*attempt.unreported_failure(), replace(_MODEL_PLAYED, path=casting.file)]
    if _too_close_to_call(episodes, rules):
        findings.append(_borderline(episodes, rules))

    low, high = metrics["interval_seconds"]
    who = "The saved model balanced" if casting.player == "model" else "Balanced"
    message = f"{who} for {metrics['mean_seconds']:.{1 if passed else 2}f} s on average"
    message += f" (95%: {low:.2f} to {high:.2f} s)" if low < high else ""
    credit = (mean - rules.floor_seconds) / (rules.pass_seconds - rules.floor_seconds)
    return Outcome("passed" if passed else "failed", message, findings, metrics, max(credit, 0.0))


def _play_until_clear(attempt: Attempt, episodes: Episodes) -> Episodes:
    rules, network = attempt.assignment.balance, attempt.once(cast).network
    for total in _MORE_EPISODES:
        extra = range(len(episodes.seconds), total)
        if not extra or not _too_close_to_call(episodes, rules):
            continue
        try:
            if network and attempt.once(cast).player == "model":
                act = greedy(network)
            else:
                act = attempt.program_player(
                    attempt.assignment.limits.run_seconds * len(extra) / rules.episodes
                )
        except SubmissionError:
            break
        more = attempt.play(act, extra)
        # Episodes that we asked for beyond the rules must not cost the student a time limit.
        if (more.seconds[more.endings == CUT_SHORT] < rules.target_seconds).any():
            break
        episodes = episodes.joined(more)
    return episodes


def _too_close_to_call(episodes: Episodes, rules: BalanceRules) -> bool:
    low, high = interval(episodes.seconds, rules.target_seconds)
    return low < round(rules.pass_seconds, 4) < high


def _borderline(episodes: Episodes, rules: BalanceRules) -> Finding:
    low, high = interval(episodes.seconds, rules.target_seconds)
    message = (
        f"After {len(episodes.seconds):,} episodes the capped mean lies between {low:.2f} and {high:.2f} s, "
        f"either side of the pass mark of {rules.pass_seconds:g} s."
    )
    return Finding("borderline", "review", message, "Train a little longer to put the result beyond doubt.")


_MODEL_PLAYED = Finding(
    "model-played",
    "review",
    "The grader played your saved model in place of your program, on raw observations.",
    "If your program scales its inputs, this score is too low. Fix the program, so that it plays the model.",
)
