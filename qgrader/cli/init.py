"""`qgrade init`: the assignment file, the students' copy and the handout."""

import secrets
from math import degrees, isinf, isnan
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from qgrader.activations import Activation
from qgrader.assignment import FLOOR_SECONDS, Assignment, ModelRules, Points
from qgrader.cli.games import GameOption, choose_assignment
from qgrader.cli.options import AssignmentOption, JsonOption, print_json
from qgrader.errors import UsageError
from qgrader.games import CartGame, Game, published_chain
from qgrader.games.lookup import game_for
from qgrader.rubric import CHECKS
from qgrader.starters.course_files import promises, render
from qgrader.starters.writing import typed, write_files
from qgrader.text import printable

_STAFF_FILE = "assignment.toml"
# A framework takes seconds to import, and milliseconds for each observation that it is given alone.
_FRAMEWORK_START_SECONDS, _SECONDS_A_MOVE, _LONGEST_RUN = 30, 0.003, 600


def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write the files.")],
    game: GameOption = None,
    target: Annotated[
        float | None,
        typer.Option(
            "--target",
            min=-1e12,
            max=1e12,
            metavar="R",
            help="A Gymnasium game's mean return for full credit.",
        ),
    ] = None,
    model_only: Annotated[
        bool, typer.Option("--model-only", help="Students hand in a saved model, and no code is run.")
    ] = False,
    assignment_file: AssignmentOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the files in students/. Never replaces the seed.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write an assignment file, the students' copy and a handout.

    The assignment file gets a fresh secret seed. With -a, it writes only the students' files.
    """
    assignment = choose_assignment(assignment_file, game)
    if target is not None:
        if assignment_file or not assignment.play or isnan(target):
            raise UsageError(
                "--target takes a number, for a new assignment on a Gymnasium game.",
                "Otherwise set `target` under [play], or `target_seconds` under [balance], in the file.",
            )
        assignment = replace(assignment, play=replace(assignment.play, target=target))
    rules = game_for(assignment, graded=bool(assignment_file))
    if isinf(rules.target):
        raise UsageError(
            f"{rules.name} names no return that solves it.",
            "Add --target, with the mean return that earns full credit.",
        )
    files = {}
    if not assignment_file:
        assignment = suited_to(assignment, rules)
        if model_only:
            assignment = _without_code(assignment, rules)
        # 63 bits, because TOML's integers are signed.
        seeded = replace(assignment, seed=secrets.randbits(63))
        files[_STAFF_FILE] = render("assignment.toml", assignment=seeded, game=rules, staff=True)
    elif model_only and assignment.runs_code:
        raise UsageError(
            f"--model-only writes a new rubric, but -a takes the one in {assignment_file}, which runs code.",
            f"Leave out -a, or give points there only to `model` and `{assignment.play_check}`.",
        )
    for_students = _students_files(assignment, rules)
    files |= for_students
    source = assignment_file or folder / _STAFF_FILE
    again = typed("qgrade", "init", folder, "-a", source, "--force")
    write_files(
        folder,
        files,
        hint=f"Name a new folder, or replace only the students' files: {again}",
        private=[_STAFF_FILE],
        replaceable=for_students if force else (),
    )

    if assignment_file and not assignment.seed:
        warning = (
            f"qgrade: {source} has no secret seed, so students can try the very games that you grade on."
        )
        typer.echo(printable(warning), err=True)
    if as_json:
        print_json({"folder": str(folder), "game": rules.name, "files": sorted(files)})
        return
    lines = [f"Wrote {folder / name}" for name in files]
    lines += [
        f"Hand out {folder / 'students'}. Keep {source} from students, and grade with it.",
        f"After editing it, run: {again}",
    ]
    print(printable("\n".join(lines)))


def suited_to(assignment: Assignment, game: Game, *, torch: bool = False) -> Assignment:
    """The defaults, with the packages and the time that this game or framework needs."""
    gymnasium = game.name not in FLOOR_SECONDS
    if not (gymnasium or torch):
        return assignment
    limits = replace(assignment.limits, start_seconds=_FRAMEWORK_START_SECONDS)
    packages = (*assignment.environment.packages, *["gymnasium"] * gymnasium, *["torch"] * torch)
    if assignment.play:
        seconds = min(round(game.episodes * game.max_steps * _SECONDS_A_MOVE), _LONGEST_RUN)
        limits = replace(limits, run_seconds=max(seconds, limits.run_seconds))
        assignment = replace(assignment, play=replace(assignment.play, game=game.name))
    return replace(assignment, limits=limits, environment=replace(assignment.environment, packages=packages))


def _without_code(assignment: Assignment, game: Game) -> Assignment:
    if game.actions is None:
        raise UsageError(
            f"A model alone cannot play `{game.name}`: it is the program that chooses the forces.",
            "Leave out --model-only, or choose cartpole or a Gymnasium game.",
        )
    points = {check.id: 0 for check in CHECKS} | {"model": 10, assignment.play_check: 90}
    # A bare state_dict has no source to name its activation, so the handout has to.
    return replace(assignment, points=Points(**points), model=ModelRules(Activation.relu))


def _students_files(assignment: Assignment, game: Game) -> dict[str, bytes]:

    facts = {
        "cart": isinstance(game, CartGame),
        "fallen_degrees": round(degrees(game.fallen_radians)) if isinstance(game, CartGame) else None,
        "torch": promises(assignment.environment.packages, "torch"),
        "published": published_chain(),
    }
    return {
        "students/assignment.toml": render("assignment.toml", assignment=assignment, game=game, staff=False),
        "students/handout.md": render("handout.md", assignment=assignment, game=game, **facts),
    }
