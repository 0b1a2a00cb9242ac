"""play, or balance for a cart: the mean return reaches the game's target."""

from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from qgrader.checks.attempt import Attempt
from qgrader.checks.model.integrity import in_requests
from qgrader.checks.model.who_plays import Performance, who_plays
from qgrader.checks.outcome import Outcome
from qgrader.checks.play import falls, returns, training_slips
from qgrader.errors import SubmissionError
from qgrader.games import CartGame
from qgrader.players.episodes import Episodes
from qgrader.players.summary import figure, summarise
from qgrader.results import Finding

_MODEL_PLAYED = Finding(
    "model-played",
    "review",
    "The grader played your saved model in place of your program, on raw observations.",
    "If your program scales its inputs, this score is too low. Fix the program, so that it plays the model.",
)
_MODEL_ALONE = Finding(
    "model-played",
    "warning",
    "A model with no program is played on raw observations.",
    "If training scaled or normalised them, fold that into the first layer before you save.",
)


def check(attempt: Attempt) -> Outcome:
    played, rubric = attempt.once(who_plays), attempt.assignment.rubric
    episodes = played.episodes
    findings = [attempt.refusal] if attempt.refusal and "start" not in rubric else []
    findings += [] if "model" in rubric else played.faults
    if not (played.player and episodes):
        findings += attempt.unreported_failure()
        return Outcome("skipped", "Needs a saved model that the program or the grader can play", findings)

    findings += [*filter(None, [episodes.failure]), *played.notes]
    if episodes.passed:
        findings = [replace(finding, severity="warning") for finding in findings]
    else:
        findings += _why_it_failed(attempt, played, episodes)
    if episodes.too_close_to_call and played.counts:
        findings.append(_borderline(episodes))

    metrics = summarise(episodes, played.player, pictures=attempt.options.pictures)
    if isinstance(episodes.game, CartGame):
        metrics |= falls.good_and_bad_values(played.network)
    if not attempt.assignment.play:
        del metrics["returns"]  # They are its `seconds`.
    message = describe(episodes, metrics)
    if not played.counts:
        return Outcome("failed", f"{message}, but only a learned model earns points", findings, metrics)
    return Outcome("passed" if episodes.passed else "failed", message, findings, metrics, episodes.credit)


def describe(episodes: Episodes, metrics: dict[str, Any]) -> str:
    by_model = metrics["player"] == "model"
    if isinstance(episodes.game, CartGame):
        low, high = metrics["interval_seconds"]
        message = "The saved model balanced" if by_model else "Balanced"
        message += f" for {metrics['mean_seconds']:.{1 if episodes.passed else 2}f} s on average"
        return message + (f" (95%: {low:.2f} to {high:.2f} s)" if low < high else "")
    low, high = metrics["interval_return"]
    message = "The saved model got a mean return of" if by_model else "Mean return"
    spread = f"95%: {figure(low)} to {figure(high)}; " if low < high else ""
    return f"{message} {figure(episodes.mean)} ({spread}target {episodes.game.target:g})"


def _why_it_failed(attempt: Attempt, played: Performance, episodes: Episodes) -> list[Finding]:
    if any(note.severity == "error" for note in played.notes):
        return []  # That is cause enough, and hides any other.
    if isinstance(episodes.game, CartGame):
        findings = falls.diagnose(episodes, played.network)
    else:
        findings = returns.diagnose(episodes)
    if findings and (sign := _sign_in_the_values(attempt, played)):
        if findings[0].code == "falls-early":  # Its hint is to train longer, which would not help.
            findings[0] = replace(findings[0], hint=f"The likely cause is under `{sign.code}`.")
        findings.insert(1, sign)
    if played.is_guess and attempt.submission.build_script():
        findings += [*attempt.unreported_failure(), replace(_MODEL_PLAYED, path=played.file)]
    elif played.is_guess and not attempt.game.numbered:
        findings.append(replace(_MODEL_ALONE, path=played.file))
    return findings


def _sign_in_the_values(attempt: Attempt, played: Performance) -> Finding | None:
    if attempt.game.name not in training_slips.GAMES:
        return None
    if played.network:
        return training_slips.read_values(played.network)
    if played.shows_values:
        with suppress(SubmissionError):
            return training_slips.read_values(
                partial(in_requests, attempt.game, attempt.program().act_values)
            )
    return None


def _borderline(episodes: Episodes) -> Finding:
    (low, high), game = episodes.interval, episodes.game
    what, unit = ("capped mean", " s") if isinstance(game, CartGame) else ("mean return", "")
    message = (
        f"After {len(episodes.returns):,} episodes the {what} lies between {figure(low)} and "
        f"{figure(high)}{unit}, either side of the pass mark of {game.target:g}{unit}."
    )
    return Finding("borderline", "review", message, "Train a little longer to put the result beyond doubt.")
