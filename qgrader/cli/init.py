"""`qgrade init`: the assignment file, the students' copy and the handout."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qgrader.cli.games import GameOption, choose_assignment
from qgrader.cli.options import AssignmentOption, JsonOption, print_json

if TYPE_CHECKING:
    from qgrader.assignment import Assignment

_STAFF_FILE = "assignment.toml"


def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write the files.")],
    game: GameOption = None,
    assignment_file: AssignmentOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the files in students/. Never replaces the seed.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write an assignment file, the students' copy and a handout.

    The assignment file gets a fresh secret seed. With -a, it writes only the students' files.
    """
    import secrets
    import shlex

    from msgspec.structs import replace

    from qgrader.starters.course_files import render
    from qgrader.starters.writing import write_files
    from qgrader.text import printable

    assignment = choose_assignment(assignment_file, game)
    for_students = _students_files(assignment)
    files = dict(for_students)
    if not assignment_file:
        # 63 bits, because TOML's integers are signed.
        seeded = replace(assignment, seed=secrets.randbits(63))
        files = {_STAFF_FILE: render("assignment.toml", assignment=seeded, staff=True), **files}
    source = str(assignment_file or folder / _STAFF_FILE)
    again = shlex.join(["qgrade", "init", str(folder), "-a", source, "--force"])
    write_files(
        folder,
        files,
        hint=f"Name a new folder, or replace only the students' files: {again}",
        private=[_STAFF_FILE],
        replaceable=for_students if force else (),
    )

    if assignment_file and not assignment.seed:
        warning = (
            f"qgrade: {source} has no secret seed, so students can try the very chains that you grade on."
        )
        typer.echo(printable(warning), err=True)
    if as_json:
        print_json({"folder": str(folder), "game": assignment.balance.game, "files": sorted(files)})
        return
    lines = [f"Wrote {folder / name}" for name in files]
    lines += [
        f"Hand out {folder / 'students'}. Keep {source} from students, and grade with it.",
        f"After editing it, run: {again}",
    ]
    print(printable("\n".join(lines)))


def _students_files(assignment: "Assignment") -> dict[str, bytes]:
    from math import degrees

    from qgrader.games import CART_GAMES, published_chain
    from qgrader.starters.course_files import render

    game = CART_GAMES[assignment.balance.game]
    facts = {
        "game": game,
        "fallen_degrees": round(degrees(game.fallen_radians)),
        "published": published_chain(),
    }
    return {
        "students/assignment.toml": render("assignment.toml", assignment=assignment, staff=False),
        "students/handout.md": render("handout.md", assignment=assignment, **facts),
    }
