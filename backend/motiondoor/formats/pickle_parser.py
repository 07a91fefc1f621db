"""Parsing of a pickle as data. Nothing is imported or called: a call becomes a `PickledCall`."""

import pickletools
from dataclasses import dataclass
from typing import Any

import numpy as np

from motiondoor.arrays import Array
from motiondoor.errors import FormatError

MAX_OPCODE_COUNT = 1_000_000
_LITERAL_OPCODES = frozenset(
    """BININT BININT1 BININT2 LONG1 BINFLOAT NONE GLOBAL SHORT_BINUNICODE BINUNICODE
    SHORT_BINBYTES BINBYTES""".split()
)
_CONSTANT_BY_OPCODE = {"NEWTRUE": True, "NEWFALSE": False}
_ITEM_COUNT_BY_OPCODE = {
    **{"EMPTY_TUPLE": 0, "EMPTY_LIST": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3},
    **{"STACK_GLOBAL": 2, "APPEND": 1, "SETITEM": 2},
}
_NUMERIC_TYPE_CODES = ("f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")


@dataclass(eq=False, repr=False)
class PickledCall:
    """The arguments of a call that the pickle requests, and the state that it sets afterwards."""

    arguments: Any
    state: Any = None


def parse_pickle(data: bytes) -> Any:
    """Return the value of a protocol 3 or 4 pickle, with lists in place of tuples."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}

    def pop_items(opcode_name: str) -> list[Any]:
        item_count = _ITEM_COUNT_BY_OPCODE.get(opcode_name)
        start = marks.pop() if item_count is None else len(stack) - item_count
        items = stack[start:]
        del stack[start:]
        return items

    try:
        for index, (opcode, argument, _) in enumerate(pickletools.genops(data)):
            if index >= MAX_OPCODE_COUNT:
                raise FormatError(f"its pickle has more than {MAX_OPCODE_COUNT} opcodes")
            match name := opcode.name:
                case "PROTO" | "FRAME" | "STOP":
                    pass
                case "MARK":
                    marks.append(len(stack))
                case "MEMOIZE" | "BINPUT" | "LONG_BINPUT":
                    memo[len(memo) if argument is None else argument] = stack[-1]
                case "BINGET" | "LONG_BINGET":
                    stack.append(memo[argument])
                case "EMPTY_DICT":
                    stack.append({})
                case "APPEND" | "APPENDS":
                    items = pop_items(name)
                    stack[-1].extend(items)
                case "SETITEM" | "SETITEMS":
                    items = pop_items(name)
                    stack[-1].update(zip(items[::2], items[1::2], strict=True))
                case "REDUCE" | "NEWOBJ":
                    stack[-2:] = [PickledCall(stack[-1])]
                case "BUILD":
                    state = stack.pop()
                    stack[-1].state = state
                case _ if name == "TUPLE" or name in _ITEM_COUNT_BY_OPCODE:
                    items = pop_items(name)
                    stack.append(items)
                case _ if name in _LITERAL_OPCODES or name in _CONSTANT_BY_OPCODE:
                    stack.append(_CONSTANT_BY_OPCODE.get(name, argument))
                case _:
                    raise FormatError(f"its pickle has the unsupported opcode {name}")
        return stack.pop()
    except (LookupError, AttributeError, TypeError) as error:
        raise FormatError(f"its pickle is malformed ({type(error).__name__})") from error


def decode_numeric_array(value: Any, name: str) -> Array:
    """Return the array of a parsed NumPy array. `name` identifies `value` in the error message."""
    match value:
        case PickledCall(
            state=[
                _,
                list(shape),
                PickledCall([str(type_code), *_], [_, "<" | ">" | "|" as byte_order, *_]),
                bool(is_fortran_order),
                bytes(buffer),
            ]
        ) if type_code in _NUMERIC_TYPE_CODES and all(type(size) is int for size in shape):
            values = np.frombuffer(buffer, byte_order + type_code)
            return values.reshape(shape, order="F" if is_fortran_order else "C")
    raise FormatError(f"{name} must be a NumPy array of numbers")
