"""`qgrade new`: a starter kit, or an adapter for code that exists."""

from pathlib import Path
from typing import Annotated

import typer

from qgrader.assignment import FLOOR_SECONDS, Assignment
from qgrader.cli.games import GameOption, choose_assignment
from qgrader.cli.init import suited_to
from qgrader.cli.options import AssignmentOption, JsonOption, print_json
from qgrader.errors import UsageError
from qgrader.games import Game
from qgrader.games.lookup import game_for
from qgrader.starters import ADAPTER, LANGUAGES, adapter_files, kit_files
from qgrader.starters.course_files import promises, render
from qgrader.starters.writing import typed, write_files
from qgrader.text import printable

_SETTINGS = "assignment.toml"
_TORCH_ACTIVATIONS = "ReLU Tanh Sigmoid ELU SELU GELU SiLU Mish ReLU6 Softplus Softsign"


def new(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write the kit.")],
    language: Annotated[
        str, typer.Option("--language", "-l", metavar="python|java|cpp", help="The kit's language.")
    ] = "python",
    framework: Annotated[
        str,
        typer.Option("--framework", metavar="numpy|torch", help="What the Python kit's network is made of."),
    ] = "numpy",
    adapter: Annotated[
        bool, typer.Option("--adapter", help="Add one file and a build script to your own Python project.")
    ] = False,
    game: GameOption = None,
    assignment_file: AssignmentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a starter kit, with only the Q-learning left to do."""
    language = language.lower().replace("c++", "cpp")
    framework = framework.lower().replace("pytorch", "torch")
    if language not in LANGUAGES:
        raise UsageError(f"There is no kit for `{language}`.", f"--language takes {', '.join(LANGUAGES)}.")
    if framework not in ("numpy", "torch"):
        raise UsageError(
            f"There is no kit for `{framework}`.",
            "--framework takes numpy or torch. For code in any other, use --adapter.",
        )
    torch = framework == "torch"
    if language != "python" and (torch or adapter):
        option = "--adapter" if adapter else "--framework torch"
        raise UsageError(f"{option} is for Python.", f"Leave out {option}, or --language.")
    assignment = choose_assignment(assignment_file, game)
    rules = game_for(assignment)
    if not assignment_file:
        assignment = suited_to(assignment, rules, torch=torch)

    if adapter:
        files, lines = _adapter(folder, rules)
        settings = assignment_file.resolve() if assignment_file else None
    else:
        files, lines = _kit(language, torch, assignment, rules)
        own_copy, settings = folder / _SETTINGS, Path(_SETTINGS)
        # A student may start the kit in the folder that the course's files were downloaded to.
        if assignment.seed or not (
            assignment_file and own_copy.exists() and own_copy.samefile(assignment_file)
        ):
            files[_SETTINGS] = render(_SETTINGS, assignment=assignment, game=rules, staff=False)
    hint = (
        f"Move {ADAPTER} away to get a fresh one."
        if adapter
        else "Name a new folder, or move those files away."
    )
    write_files(folder, files, hint=hint)

    if as_json:
        print_json({"folder": str(folder), "language": language, "game": rules.name, "files": sorted(files)})
        return
    lines += [
        "To see where you stand:",
        "  " + typed("cd", folder),
        "  " + typed("qgrade", "check", ".", "-a", settings or _SETTINGS),
    ]
    if not settings:
        lines += [
            f"Get {_SETTINGS} from your course: it names the packages, such as torch, that you may import.",
            "With no course, write one. It needs a line [environment], and then: "
            'packages = ["numpy", "torch"]',
        ]
    print(printable("\n".join(lines)))


def _kit(
    language: str, torch: bool, assignment: Assignment, game: Game
) -> tuple[dict[str, bytes], list[str]]:
    kit = LANGUAGES[language]
    if torch and assignment.runs_code and not promises(assignment.environment.packages, "torch"):
        raise UsageError(
            "This assignment does not promise PyTorch, so the kit could not start when it is graded.",
            "Leave out --framework torch, or ask staff to add torch to `packages` under [environment].",
        )
    constants = None
    if game.name not in FLOOR_SECONDS:
        if language != "python":
            raise UsageError(
                f"There is no {kit.title} kit for {game.name}: Gymnasium is a Python library.",
                "Training needs the game, so use the Python kit, or --framework torch.",
            )
        constants = _gymnasium_constants(assignment, game)
    title = "PyTorch" if torch else kit.title
    said = f"Wrote a {title} kit for {game.name}. Your part is {kit.learner}, and README.md has the steps."
    files = kit_files(language, game.name, torch=torch, gymnasium=constants)
    if torch and assignment.model.activation:
        # model.pt does not record its activation, so it has to be the one that the course reads it with.
        layer = {name.lower(): name for name in _TORCH_ACTIVATIONS.split()}[assignment.model.activation]
        files["network.py"] = files["network.py"].replace(b"nn.Tanh", f"nn.{layer}".encode())
    return files, [said]


def _gymnasium_constants(assignment: Assignment, game: Game) -> dict[str, object]:
    return {
        "NAME": game.name,
        "OPTIONS": assignment.play.options if assignment.play else {},
        "MAX_STEPS": game.max_steps,
        "TARGET": round(float(game.target), 4),
        "EPISODES": game.episodes,
        "OBSERVED": game.observation_size,
        "NUMBERED": game.numbered,
        "INPUTS": game.inputs,
        "REWARD_SCALE": 1 if game.target - game.floor < 10 else 0.05,
        "ACTIONS": game.actions,
    }


def _adapter(folder: Path, game: Game) -> tuple[dict[str, bytes], list[str]]:
    if not any(folder.rglob("*.py")):
        raise UsageError(
            f"{folder} is not a folder with Python files, so there is nothing to adapt.",
            "Name your project's folder, and save any notebook as .py. For a kit, leave out --adapter.",
        )
    files = adapter_files(
        {
            "GAME": game.name,
            "OBSERVED": game.observation_size,
            "ONE_HOT": game.inputs if game.numbered else 0,
            "MOVES": list(range(game.actions)) if game.actions else [-1.0, 1.0],
        }
    )
    lines = [f"Wrote {ADAPTER} for {game.name}. Fill in its six functions that are marked TODO."]
    script = folder / "build.bash"
    if script.is_file() and script.read_bytes() != files[script.name]:
        del files[script.name]
        lines.append(f'Your build.bash is as it was. Make it end with: echo "To run: python3 {ADAPTER}"')
    else:
        lines.append("Wrote build.bash, which needs no change.")
    return files, lines
