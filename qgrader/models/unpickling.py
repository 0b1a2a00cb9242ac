"""Reading a pickle as plain data. Nothing that it names is imported or called.

pickle.Unpickler will not do, even with find_class replaced: a few bytes can make it claim gigabytes
for its memo, or hash nested tuples for ever.
"""

import pickletools
import re
from itertools import islice
from typing import IO, Any

from qgrader.models.refusals import Unsupported

# Protocols 0 and 1 have no mark of their own.
PICKLE = re.compile(rb"\x80[\x02-\x05]|\(+[dl]p\d+\n|\(*[\]}]q[\x00\x01]|\(*c[\w.]+\n\w+\n[pq]|\(+[FG]")
MAX_OPCODES = 400_000
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}


class Call:
    """An object that the pickle would make: by what, from what, and what it would then put in it."""

    __slots__ = ("arguments", "items", "name", "state")

    def __init__(self, name: str, arguments: Any = ()) -> None:
        self.name, self.arguments = name, arguments
        self.items: dict[Any, Any] = {}
        self.state: Any = None


class TooLong(Unsupported):
    """`read` lists what was complete by then, as a dictionary's keys and values in turn."""

    def __init__(self, read: list[Any]) -> None:
        super().__init__("it holds too much besides its weights, such as a replay buffer")
        self.read = read


def unpickle(stream: IO[bytes], most: int = MAX_OPCODES) -> Any:
    """Tuples and sets become lists, and a persistent id becomes a Call named "persistent"."""
    stack: list[Any] = []
    outer: list[list[Any]] = []
    memo: dict[Any, Any] = {}
    for opcode, value, _ in islice(pickletools.genops(stream), most):
        name = opcode.name
        if name == "STOP":
            return stack.pop()
        if name == "MARK":
            outer.append(stack)
            stack = []
        elif name.endswith("PUT") or name == "MEMOIZE":
            memo[len(memo) if value is None else str(value) if value > 2**32 else value] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[value])
        elif pickletools.markobject in opcode.stack_before:
            operands, stack = stack, outer.pop()
            _apply(name, operands, stack)
        elif opcode.stack_before:
            count = len(opcode.stack_before) - (name in ("APPEND", "SETITEM", "BUILD"))
            _apply(name, [stack.pop() for _ in range(count)][::-1], stack)
        elif name.startswith("EMPTY"):
            stack.append({} if name == "EMPTY_DICT" else [])
        elif opcode.stack_after:
            stack.append(
                value.replace(" ", ".") if name == "GLOBAL" and value else _CONSTANTS.get(name, value)
            )
    raise TooLong([item for items in outer for item in items])


def _apply(name: str, operands: list[Any], stack: list[Any]) -> None:
    if name == "DICT":
        stack.append({})
    if name in ("SETITEM", "SETITEMS", "DICT"):
        items = stack[-1].items if isinstance(stack[-1], Call) else stack[-1]
        for key, item in zip(operands[::2], operands[1::2], strict=True):
            is_small = isinstance(key, int) and abs(key) < 2**32
            items[str(key) if is_small or isinstance(key, str) else f"#{len(items)}"] = item
    elif name in ("APPEND", "APPENDS", "ADDITEMS"):
        if isinstance(stack[-1], list):
            stack[-1].extend(operands)
    elif name == "BUILD":
        stack[-1].state = operands[0]
    elif name == "STACK_GLOBAL":
        stack.append(".".join(part[:200] for part in operands))
    elif name in ("REDUCE", "NEWOBJ", "NEWOBJ_EX"):
        stack.append(Call(operands[0] if isinstance(operands[0], str) else "", operands[1]))
    elif name == "BINPERSID":
        # PyTorch's legacy format names the class of a module through an id that also holds its source.
        is_class = operands[0][:1] == ["module"]
        stack.append(operands[0][1] if is_class else Call("persistent", operands[0]))
    elif not name.startswith("POP"):
        stack.append(operands)
