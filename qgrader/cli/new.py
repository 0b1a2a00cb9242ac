"""`qgrade new`: a starter kit."""

from pathlib import Path
from typing import Annotated

import typer

from qgrader.cli.games import GameOption, choose_assignment
from qgrader.cli.options import AssignmentOption, JsonOption, print_json


def new(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write the kit.")],
    language: Annotated[
        str, typer.Option("--language", "-l", metavar="python|java|cpp", help="The kit's language.")
    ] = "python",
    game: GameOption = None,
    assignment_file: AssignmentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a starter kit, with only the Q-learning left to do."""
    import shlex

    from qgrader.errors import UsageError
    from qgrader.starters import LANGUAGES, kit_files
    from qgrader.starters.course_files import render
    from qgrader.starters.writing import write_files
    from qgrader.text import printable

    language = language.lower().replace("c++", "cpp")
    if language not in LANGUAGES:
        raise UsageError(f"There is no kit for `{language}`.", f"--language takes {', '.join(LANGUAGES)}.")
    assignment = choose_assignment(assignment_file, game)
    game, kit = assignment.balance.game, LANGUAGES[language]
    files = kit_files(language, game)
    own_copy = folder / "assignment.toml"
    # A student may start the kit in the folder that the course's files were downloaded to.
    if assignment.seed or not (assignment_file and own_copy.exists() and own_copy.samefile(assignment_file)):
        files[own_copy.name] = render("assignment.toml", assignment=assignment, staff=False)
    write_files(folder, files, hint="Name a new folder, or move those files away.")

    if as_json:
        print_json({"folder": str(folder), "language": language, "game": game, "files": sorted(files)})
        return
    lines = [
        f"Wrote a {kit.title} kit for {game}. Your part is {kit.learner}, and README.md has the steps.",
        "To see where you stand:",
        f"  cd {shlex.quote(str(folder))}",
        "  qgrade check . -a assignment.toml",
    ]
    print(printable("\n".join(lines)))
