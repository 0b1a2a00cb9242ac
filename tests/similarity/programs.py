"""Programs to compare: made-up ones in three languages, and the disguises that a copier tries."""

import ast
import itertools
import random
import re

from qgrader.archives import unpack
from qgrader.assignment import ArchiveRules
from tests.support import write_tree

FILE_NAMES = {"python": "agent.py", "java": "Agent.java", "cpp": "agent.cpp"}
_FUNCTIONS = {
    "python": "def {}({}, {}):\n{}",
    "java": "static double {}(double {}, double {}) {{\n{}}}\n",
    "cpp": "double {}(double {}, double {}) {{\n{}}}\n",
}
_STATEMENTS = {
    "python": ["    {0} = {1}\n", "    if {0} < {1}:\n        return {2}\n", "    {0} += {1}\n"],
    "java": ["  {0} = {1};\n", "  if ({0} < {1}) {{\n    return {2};\n  }}\n", "  {0} += {1};\n"],
}
_STATEMENTS["cpp"] = _STATEMENTS["java"]


def functions(seed, language="python", count=6):
    """Functions of five statements each, which share nothing with those of another seed."""
    draw = random.Random(seed)

    def name():
        return f"name_{draw.randrange(6)}"

    def value(depth=2):
        if not depth:
            return draw.choice([name(), name(), "0.5"])
        shape = draw.choice(["{0} + {1}", "{0} * {1}", "{0} - {1}", "{2}({0}, {1})", "{2}[{0}] / {1}"])
        return shape.format(value(depth - 1), value(draw.randrange(depth)), name())

    def body():
        return "".join(draw.choice(_STATEMENTS[language]).format(name(), value(), value()) for _ in range(5))

    return [_FUNCTIONS[language].format(f"name_f{n}", "name_0", "name_1", body()) for n in range(count)]


def program(seed, language="python", count=6):
    return {FILE_NAMES[language]: "\n".join(functions(seed, language, count))}


def disguised_program(seed, language="python"):
    """The same functions with other names, numbers, layout and comments, backwards, in two files."""
    comment = "  # my own work\n" if language == "python" else " /* my own\n work */ // really\n"
    parts = []
    for function in reversed(functions(seed, language)):
        text = re.sub(r"name_(\w+)", lambda match: f"my{match[1]}Value", function)
        text = text.replace("0.5", "5e-1").replace(" + ", "+").replace(", ", " ,\n\t\t")
        parts.append(text.replace("\n", comment, 1).replace("\n", "\r\n"))
    name = FILE_NAMES[language]
    return {f"src/My{name}": "".join(parts[:3]), f"src/Other{name}": "".join(parts[3:])}


def disguised_python(source):
    """Real Python with every name changed, no comments or docstrings, and its definitions backwards."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        for field in ("id", "arg", "attr", "name"):
            if getattr(node, field, None):
                setattr(node, field, "x_" + getattr(node, field)[::-1])
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            if ast.get_docstring(node) and len(node.body) > 1:
                del node.body[0]
            if not isinstance(node, ast.FunctionDef):
                node.body.reverse()
    return ast.unparse(tree)


def submitter(folder):
    """A function that turns {name: content} into an unpacked submission."""
    numbers = itertools.count()

    def submit(files):
        place = folder / str(next(numbers))
        return unpack(write_tree(place / "in", files), place / "out", ArchiveRules())

    return submit
