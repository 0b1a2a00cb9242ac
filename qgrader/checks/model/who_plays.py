"""Whose play counts: the program's if its actions come from a learned model, or else the saved model's."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from qgrader.checks.attempt import Attempt
from qgrader.checks.model import learned, refusals, slips
from qgrader.checks.model.integrity import Sample, agreeing_network, depends_on
from qgrader.errors import GraderError, SubmissionError
from qgrader.models import Network
from qgrader.players.episodes import Episodes, play_until_clear
from qgrader.players.saved_model import activation_in_source, choose, greedy, playable
from qgrader.results import Finding
from qgrader.rubric import stand_in_credit, stand_in_wins

# Most models are small and most big files are logs, which are slow to scramble.
_SMALL_BYTES = 2_000_000
# Fewer random moves than this do not explain poor play by themselves.
_TELLING_NOISE = 0.05


class Performance(NamedTuple):
    # "program", "model", or None when nothing can play.
    player: str | None = None
    episodes: Episodes | None = None
    # The network behind the play and its file, where it is known to take raw observations.
    network: Network | None = None
    file: str | None = None
    # Where its activation was found, if neither the file nor the assignment names it.
    activation_source: str | None = None
    # What fails the model check, and the share of that check's points that is earned.
    faults: tuple[Finding, ...] = ()
    model_credit: float = 0.0
    # False when the play was seen, but earns nothing.
    counts: bool = True
    # Whether the program gives Q-values that its actions follow.
    shows_values: bool = False
    # Whether nothing shows that the network was meant to be played as the grader played it.
    is_guess: bool = False
    # What the play check should say of the program's way of playing. An error is the cause of poor play.
    notes: tuple[Finding, ...] = ()
    # Whether the model plays for a program that runs, and how much more play credit it earns than that did.
    stands_in: bool = False
    stand_in_gain: float | None = None

    @property
    def play_credit(self) -> float:
        return self.episodes.credit if self.episodes and self.counts else 0.0

    def failing(self, *faults: Finding, model_credit: float = 0.0) -> "Performance":
        return self._replace(faults=(*faults, *self.faults), model_credit=model_credit)

    def worth(self, attempt: Attempt) -> float:
        rubric = attempt.assignment.rubric
        play_points = rubric.get(attempt.assignment.play_check, 0) * self.play_credit
        return round(rubric.get("model", 0) * self.model_credit + play_points, 6)


def who_plays(attempt: Attempt) -> Performance:
    """Full marks need a working program and a good model. A program that half works scores no less than one
    that does not run, for which the saved model plays."""
    episodes = attempt.program_episodes
    if not episodes or not len(episodes.moves.actions):
        return _played(attempt, _chosen_model(attempt))
    sample = Sample(attempt, episodes)
    if attempt.assignment.play_check in attempt.assignment.rubric:
        episodes = play_until_clear(
            episodes, lambda count: attempt.program_player(count / attempt.game.episodes)
        )
    network, file = agreeing_network(attempt, sample) or (None, None)
    program = Performance("program", episodes, network, file, model_credit=1)
    # Where the network makes every move of a program that passes, there is no need to ask twice.
    is_exact = network and (greedy(network)(sample.observations) == sample.played).all()
    if not is_exact and sample.noise:
        program = program._replace(notes=(slips.explores(sample),))

    stand_in = cache(partial(_stand_in, attempt, program, sample))
    if not episodes.passed:
        model = stand_in()
        gain = model.play_credit - episodes.credit
        program, model = program._replace(stand_in_gain=gain), model._replace(stand_in_gain=gain)
        if model.network and model.file and stand_in_wins(attempt.assignment.rubric, gain):
            causes = (*filter(None, [episodes.failure]), *program.notes)
            differs = slips.differs(attempt, sample, model.network, model.file)
            return model.failing(differs, *causes, model_credit=model.model_credit)
        program = program._replace(notes=_notes_on_poor_play(program, model, sample))

    if "model" in attempt.assignment.rubric:
        program = _with_proof(attempt, program, sample)
    if not program.faults or program.faults == (refusals.NO_MODEL,):
        return program
    model = stand_in()
    if model.player and (not program.player or model.worth(attempt) > program.worth(attempt)):
        return model.failing(*map(refusals.beside_stand_in, program.faults), model_credit=model.model_credit)
    if program.player:
        return program
    reasons = [
        fault for fault in model.faults if fault != refusals.OWN_FORMAT and fault not in program.faults
    ]
    # Weights that are all zero or NaN give one action, scrambled or not, however honestly they are used.
    if program.faults == (refusals.ONE_ACTION,) and any(reason.code == "no-model" for reason in reasons):
        return model
    return program._replace(faults=(*program.faults, *reasons))


def _notes_on_poor_play(program: Performance, model: Performance, sample: Sample) -> tuple[Finding, ...]:
    if program.notes:
        is_cause = sample.noise >= _TELLING_NOISE or (model.episodes and model.episodes.passed)
        return program.notes if is_cause else (replace(program.notes[0], severity="warning"),)
    if program.network:
        return ()
    # A slip in the program would have cost little, had qgrade known how to play the model.
    doubts = [fault for fault in model.faults if fault.code in ("ambiguous-model", "unknown-activation")]
    return (*[slips.MIXES] * sample.mixes, *doubts * (not sample.episodes.credit))


def _with_proof(attempt: Attempt, program: Performance, sample: Sample) -> Performance:
    """The program's performance, failed where it is not shown to come from a saved and learned model."""
    if program.network:
        return _with_learning(attempt, program, sample)
    files, too_large = refusals.number_files(attempt)
    if not files and not too_large:
        # Staff need only look where the missing file has cost the program's play some points.
        unused = [refusals.NOT_USED] if sample.episodes.credit else []
        return Performance(faults=(refusals.no_model(attempt), *unused))
    small = [name for name in files if (attempt.submission.root / name).stat().st_size <= _SMALL_BYTES]
    is_used: bool | None = False
    for batch in filter(None, [small, files * (files != small)]):
        if (is_used := depends_on(attempt, batch, sample)) is not False:
            break
    if is_used:
        return _with_learning(attempt, program, sample)
    if is_used is None or too_large:
        return program.failing(refusals.unverified(too_large if is_used is False else []))
    return Performance(
        faults=(refusals.NOT_USED if len(set(sample.played.tolist())) > 1 else refusals.ONE_ACTION,)
    )


def _with_learning(attempt: Attempt, performance: Performance, sample: Sample | None) -> Performance:
    rubric, episodes = attempt.assignment.rubric, performance.episodes
    if not episodes or "model" not in rubric or attempt.game.name not in learned.DOOMED:
        return performance
    states = learned.probes(episodes)
    if performance.network:
        values = performance.network(states)
    else:
        assert sample
        if slips.MIXES in performance.notes:  # Its values would be those of other observations.
            return performance.failing(refusals.NO_VALUES) if "network" in rubric else performance
        try:
            values = learned.program_values(attempt, sample, states, needed="network" in rubric)
            performance = performance._replace(shows_values=True)
        except SubmissionError as error:
            return (
                performance.failing(refusals.NO_VALUES, error.finding) if "network" in rubric else performance
            )
    fault = learned.not_learned(episodes, values, performance.file)
    return performance._replace(counts=False).failing(fault) if fault else performance


def _stand_in(attempt: Attempt, program: Performance, sample: Sample) -> Performance:
    """The saved model in place of a program that runs."""
    assert program.episodes
    # What would play if the program did not run. The program may misread that file, or load another.
    models = [_chosen_model(attempt)]
    if program.network:
        models = [model for model in models if _is_another(model.network, program.network, sample)]
        if program.episodes.failure or program.notes:
            models.insert(0, Performance("model", None, program.network, program.file))
    played = (_played(attempt, model) for model in models)
    best = max(played, key=lambda model: model.worth(attempt), default=Performance())
    if best.faults or not best.player:
        return best
    return best._replace(model_credit=stand_in_credit(attempt.assignment.rubric), stands_in=True)


def _is_another(network: Network | None, known: Network, sample: Sample) -> bool:
    try:
        return bool(network and not np.array_equal(network(sample.observations), known(sample.observations)))
    except (GraderError, SubmissionError):  # It cannot be run here, and need not be.
        return False


def _chosen_model(attempt: Attempt) -> Performance:
    """The saved model that the files point to, not yet played."""
    shape, source = attempt.shape, None
    if not attempt.models or not shape:
        return Performance(faults=(refusals.nothing_to_play(attempt),))
    try:
        model = choose(attempt.models, attempt.submission, shape, attempt.options.model)
        activation: str | None = attempt.assignment.model.activation
        is_open = not activation and model.network and model.network.needs_activation
        if is_open and (named := activation_in_source(attempt.submission)):
            activation, path, line = named
            source = f"{activation}, as {path}{f':{line}' if line else ''} names"
        return Performance(
            "model", None, playable(model, activation, shape), model.name, source, is_guess=True
        )
    except SubmissionError as error:
        return Performance(faults=(error.finding,))


def _played(attempt: Attempt, model: Performance) -> Performance:
    if not model.network:
        return model
    act = greedy(model.network)
    episodes = attempt.play(act)
    if episodes.failure:  # Only running an ONNX graph shows whether it can be run.
        return Performance(faults=(replace(episodes.failure, path=model.file),))
    episodes = play_until_clear(episodes, lambda count: act)
    return _with_learning(attempt, model._replace(episodes=episodes, model_credit=1), None)
