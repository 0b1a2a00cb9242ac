"""start: the program answers `hello` within the start limit, and its first `act` with valid actions."""

from qgrader.checks.attempt import Attempt
from qgrader.checks.outcome import Outcome
from qgrader.results import Finding


def check(attempt: Attempt) -> Outcome:
    failure = attempt.start_failure
    if not attempt.build.commands:
        return attempt.skipped_without_program()
    if failure:
        return Outcome("failed", "Did not answer `hello`", [failure])
    if not attempt.program().plays_game:
        game = attempt.game.name
        message = f"Your program answered `unknown` to `hello 1 {game}`."
        hint = f"This assignment's game is `{game}`. Answer `@qgrade ready` to it. "
        hint += "If your course plays another game, add `-a assignment.toml` to the command."
        return Outcome("failed", f"Does not play `{game}`", [Finding("bad-reply", "error", message, hint)])
    if not attempt.assignment.rubric.keys() & {"model", attempt.assignment.play_check}:
        return Outcome("passed", "Answered `hello`")
    if attempt.refusal:
        return Outcome("failed", "Did not answer its first `act`", [attempt.refusal])
    return Outcome("passed", "Answered `hello` and `act`")
