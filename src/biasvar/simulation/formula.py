"""Formulas in x, or x1, x2, …, read by Python's parser and computed by NumPy. They can run no code."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import special

from biasvar import limits
from biasvar.core.arrays import Array
from biasvar.errors import InputError, suggestion

_CONSTANTS = {"pi": np.pi, "π": np.pi, "e": np.e}
_NUMPY_NAMES = (
    "sin cos tan sinh cosh tanh arcsin arccos arctan asin acos atan exp expm1 log log2 log10 log1p "
    "sqrt cbrt abs sign floor ceil round sinc square absolute fabs reciprocal exp2"
)
_MANY = -1
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    **{name: (getattr(np, name), 1) for name in _NUMPY_NAMES.split()},
    **dict.fromkeys(("sigmoid", "logistic", "expit"), (special.expit, 1)),
    **dict.fromkeys(("min", "minimum"), (lambda *values: reduce(np.minimum, values), _MANY)),
    **dict.fromkeys(("max", "maximum"), (lambda *values: reduce(np.maximum, values), _MANY)),
    "ln": (np.log, 1),
    "erf": (special.erf, 1),
    "relu": (lambda x: np.maximum(x, 0), 1),
    "step": (lambda x: np.heaviside(x, 1), 1),
    **dict.fromkeys(("pow", "power"), (np.power, 2)),
    **dict.fromkeys(("atan2", "arctan2"), (np.arctan2, 2)),
    "heaviside": (np.heaviside, 2),
    "hypot": (np.hypot, 2),
    "clip": (np.clip, 3),
    "where": (np.where, 3),
}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": np.add, "Sub": np.subtract, "Mult": np.multiply, "Div": np.divide, "Pow": np.power, "Mod": np.mod,
    "FloorDiv": np.floor_divide, "USub": np.negative, "UAdd": np.positive, "Not": np.logical_not,
    "Lt": np.less, "LtE": np.less_equal, "Gt": np.greater, "GtE": np.greater_equal, "Eq": np.equal,
    "NotEq": np.not_equal, "And": np.logical_and, "Or": np.logical_or, "BitAnd": np.logical_and,
    "BitOr": np.logical_or,
}  # fmt: skip
_MOST_STEPS = 20_000
_LIBRARY = re.compile(r"(?<![\w.])(?:np|numpy|math|(?:scipy\.)?special)\.(?=[a-z])")
"""As in np.sin(np.pi * x). The prefix is dropped, and what follows must be one of our own names."""
_LEFT_SIDE = re.compile(r"^(?:(?:y|f\([x\d, ]+\)) ?=(?!=)|lambda x ?:) ?")

Step = tuple[str, Any]
"""("number", its value), ("input", its column), or an operation's name and its number of operands."""


@dataclass(frozen=True)
class Formula:
    text: str
    steps: tuple[Step, ...] = field(repr=False)
    """In postfix order, so that a long sum needs no deep recursion."""

    @classmethod
    def parse(cls, text: str) -> "Formula":
        limits.FORMULA_LENGTH.check(len(text), "The formula")
        try:
            return cls(text.strip(), tuple(_postfix(syntax_tree(text)))[::-1])
        except InputError as error:
            raise InputError(f"The formula {_shortened(text)!r} cannot be used: {error}") from None

    @property
    def inputs(self) -> int:
        """The number of the last input that it names."""
        return max((column + 1 for kind, column in self.steps if kind == "input"), default=0)

    def __call__(self, X: Array) -> Array:
        """One value for each row of `X`, which is rows × inputs."""
        X = np.asarray(X, dtype=float)
        stack: list[Any] = []
        with np.errstate(all="ignore"):
            for kind, detail in self.steps:
                if kind in ("number", "input"):
                    stack.append(np.float64(detail) if kind == "number" else X[:, detail])
                else:
                    operation = _OPERATORS[kind] if kind in _OPERATORS else _FUNCTIONS[kind][0]
                    stack[-detail:] = [np.asarray(operation(*stack[-detail:]), dtype=float)]
        return np.broadcast_to(stack[0], len(X))

    def __repr__(self) -> str:
        return repr(self.text)


def constant(text: str, subject: str) -> float:
    """The value of a formula that names no input."""
    formula = Formula.parse(text)
    if formula.inputs:
        raise InputError(f"{subject} must be a number, such as -1 or 2*pi, not {text!r}.")
    return float(formula(np.empty((1, 0)))[0])


def syntax_tree(text: str) -> ast.expr:
    # Python's own ^ binds more loosely than +, so it has to be replaced before parsing.
    source = " ".join(text.replace("^", "**").replace("−", "-").replace("×", "*").split())
    source = _LIBRARY.sub("", _LEFT_SIDE.sub("", source))
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError) as error:
        reason = getattr(error, "msg", error) if source else "it is empty"
        raise InputError(f"{reason}. Write it like 2*sin(pi*x) + x^2, with * for every product.") from None
    except (RecursionError, MemoryError):
        raise InputError("it is nested too deeply. Pass a Python function.") from None


def _shortened(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:79]}…"


def _postfix(root: ast.expr) -> Iterator[Step]:
    """The steps, last first."""
    waiting = [root]
    for _ in range(_MOST_STEPS):
        if not waiting:
            return
        step, operands = _step(waiting.pop())
        yield step
        waiting += operands
    # The middle of a < b < c is computed twice, which doubles the work at each level of nesting.
    raise InputError("it is nested too deeply. Pass a Python function.")


def _step(node: ast.expr) -> tuple[Step, list[ast.expr]]:
    match node:
        case ast.Constant(value=int() | float() as number):
            return ("number", float(number) if number < 1e308 else np.inf), []
        case ast.Name(id=name):
            return _named(name), []
        case ast.BinOp(op=operator, left=left, right=right):
            return _operation(operator, [left, right])
        case ast.UnaryOp(op=operator, operand=operand):
            return _operation(operator, [operand])
        case ast.BoolOp(op=operator, values=[first, *others]):
            return _operation(operator, [first, ast.BoolOp(operator, others) if others[1:] else others[0]])
        case ast.Compare(ops=[operator], left=left, comparators=[right]):
            return _operation(operator, [left, right])
        case ast.Compare(ops=operators, left=left, comparators=others):
            links = zip(operators, pairwise([left, *others]), strict=True)
            return _step(ast.BoolOp(ast.And(), [ast.Compare(a, [operator], [b]) for operator, (a, b) in links]))
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            return ("where", 3), [test, body, otherwise]
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            return _call(name, len(arguments)), arguments
    raise InputError("only numbers, inputs, arithmetic, comparisons and functions such as sin(x) are allowed.")


def _operation(operator: ast.AST, operands: list[ast.expr]) -> tuple[Step, list[ast.expr]]:
    if (name := type(operator).__name__) not in _OPERATORS:
        raise InputError("it has an operator that is not arithmetic. Use + - * / ^ % or a comparison.")
    return (name, len(operands)), operands


def _named(name: str) -> Step:
    if name in _CONSTANTS:
        return "number", _CONSTANTS[name]
    if re.fullmatch(r"x([1-9][0-9]*)?", name):
        number = int(name[1:] or 1)
        limits.COLUMNS.check(number, "it")
        return "input", number - 1
    if name in _FUNCTIONS:
        raise InputError(f"{name} is a function. Write {name}(x).")
    raise InputError(f"{name!r} is unknown. Name the inputs x, or x1, x2, …; the constants are pi and e.")


def _call(name: str, arguments: int) -> Step:
    if name not in _FUNCTIONS:
        raise InputError(f"there is no function {name!r}. {suggestion(name, _FUNCTIONS)}")
    wanted = _FUNCTIONS[name][1]
    if arguments != wanted and (wanted != _MANY or arguments < 2):
        count = "2 or more arguments" if wanted == _MANY else f"{wanted} argument{'s' * (wanted > 1)}"
        raise InputError(f"{name} takes {count}, not {arguments}.")
    return name, arguments
