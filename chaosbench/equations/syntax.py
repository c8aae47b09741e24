"""The syntax of an expression. Text becomes a tree, which is checked and never executed."""

import ast
import keyword
import math
import re
import unicodedata
import warnings
from collections.abc import Collection, Sequence

from chaosbench.errors import ChaosbenchError, suggest

TIME = "t"
CONSTANTS = {"pi": math.pi, "π": math.pi}
LONGEST, _DEEPEST = 5000, 150  # characters and levels of one expression

_OF_ONE = """sin cos tan asin acos atan sinh cosh tanh asinh exp expm1 log log1p log10 sqrt abs sign
floor heaviside"""
FUNCTIONS = dict.fromkeys(_OF_ONE.split(), 1) | dict.fromkeys(("atan2", "hypot", "min", "max"), 2)
FUNCTIONS |= {"mod": 2, "clip": 3, "where": 3}  # with the number of their arguments
SYNONYMS = {f"arc{name[1:]}": name for name in ("asin", "acos", "atan", "asinh", "atan2")} | {
    "ln": "log",
    "minimum": "min",
    "maximum": "max",
}
OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.Mod: "mod",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}

# Python's keywords, such as lambda, are good names here. This letter hides them from its parser.
_MASK = "ǂ"
_KEYWORDS = re.compile(rf"\b({'|'.join(sorted(set(keyword.kwlist) - {'if', 'else'}))})\b")
_SIGNS = str.maketrans({"^": "**", "²": "**2", "³": "**3", "−": "-", "–": "-", "·": "*", "×": "*"})
_ALLOWED = "Use numbers, names, + - * / ^, comparisons, and functions such as sin(x)."


def normalised(name: str) -> str:
    """As Python's parser spells it, which takes µ for μ."""
    return unicodedata.normalize("NFKC", name)


def identifier(column: str) -> str:
    """What an expression calls a column: `heat (W)` is heat, and `air speed` is air_speed."""
    name = re.sub(r"\W+", "_", re.sub(r"(?<=\S)\s*[(\[].*", "", normalised(column))).strip("_")
    return name if name.isidentifier() and name not in ("if", "else") else f"x{name}"


def distinct_identifiers(columns: Sequence[str], inputs: Sequence[str]) -> list[str]:
    """For states that stand for these `columns`, beside those `inputs`."""
    taken = {TIME, *CONSTANTS, *FUNCTIONS, *SYNONYMS, *map(identifier, inputs)}
    return [unused(identifier(column), taken) for column in columns]


def unused(name: str, taken: set[str]) -> str:
    """`name`, or a longer one that is not `taken`; and now it is."""
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def parsed(text: str) -> ast.expr:
    """The tree of `text`. It holds nothing but floats, names, OPERATORS, minus signs, and calls of
    a name."""
    if len(text) > LONGEST:
        raise ChaosbenchError(
            f"the expression has {len(text):,} characters, and the limit is {LONGEST:,}.\n"
            "Name its parts under let."
        )
    if not text.strip():
        raise ChaosbenchError("the expression is empty.\nWrite one, or 0.")
    source = _KEYWORDS.sub(rf"\1{_MASK}", " ".join(text.split()).translate(_SIGNS))
    try:
        with warnings.catch_warnings(action="ignore"):
            return _checked(ast.parse(source, mode="eval").body, _DEEPEST)
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise ChaosbenchError(
            f"cannot read the expression {text[:60]!r}.\n"
            "Write each product with *, and close each bracket."
        ) from None


def check_names(tree: ast.expr, known: Collection[str], states: Collection[str]) -> None:
    """Every name must be `known`, and every call be of a function or of one of the `states`."""
    match tree:
        case ast.Name(name) if name not in known and name not in CONSTANTS:
            hint = suggest(name, known, "Or add it to the parameters or to system.inputs.")
            raise ChaosbenchError(f"the name {name[:60]} is unknown.\n{hint}")
        case ast.Call(ast.Name(name), arguments) if name in states:
            check_names(lag_of(tree), known, ())
        case ast.Call(ast.Name(name), arguments):
            if name not in FUNCTIONS:
                hint = f"For a product, write {name} * (…)." * (name in known)
                raise ChaosbenchError(
                    f"the function {name[:60]} is unknown.\n{hint or suggest(name, FUNCTIONS)}"
                )
            if len(arguments) != FUNCTIONS[name]:
                raise ChaosbenchError(
                    f"{name} is given {len(arguments)} arguments.\nGive it {FUNCTIONS[name]}."
                )
            for argument in arguments:
                check_names(argument, known, states)
        case _:
            for child in ast.iter_child_nodes(tree):
                if isinstance(child, ast.expr):
                    check_names(child, known, states)


def lag_of(call: ast.Call) -> ast.expr:
    """The tau of x(t - tau), which is a number or a name."""
    match call.args:
        case [ast.BinOp(ast.Name("t"), ast.Sub(), ast.Name() | ast.Constant() as lag)]:
            return lag
    name = ast.unparse(call.func)
    raise ChaosbenchError(
        f"cannot read {ast.unparse(call)[:60]}.\nWrite a delay as {name}(t - tau), with a number "
        f"or a parameter for tau, and a product as {name} * (…)."
    )


def _checked(node: ast.expr, room: int) -> ast.expr:
    def call(name: str, *arguments: ast.expr) -> ast.expr:
        return ast.Call(ast.Name(name), [_checked(one, room - 1) for one in arguments], [])

    if not room:
        raise ChaosbenchError(
            f"the expression is over {_DEEPEST} levels deep.\nName its parts under let."
        )
    match node:
        case ast.Constant(int() | float() as number) if math.isfinite(number):
            return ast.Constant(float(number))
        case ast.Name(name):
            return ast.Name(name.removesuffix(_MASK))
        case ast.UnaryOp(ast.UAdd(), operand):
            return _checked(operand, room - 1)
        case ast.UnaryOp(ast.USub(), operand):
            return ast.UnaryOp(node.op, _checked(operand, room - 1))
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            return ast.BinOp(_checked(left, room - 1), op, _checked(right, room - 1))
        case ast.Compare(left, [test], [right]) if type(test) in OPERATORS:
            return ast.Compare(_checked(left, room - 1), [test], [_checked(right, room - 1)])
        case ast.IfExp(condition, then, otherwise):
            return call("where", condition, then, otherwise)
        case ast.Call(ast.Name(name), [ast.Name("t")], []) if name not in FUNCTIONS | SYNONYMS:
            return _checked(ast.Name(name), room - 1)
        case ast.Call(ast.Name(name), arguments, []):
            return call(SYNONYMS.get(name, name.removesuffix(_MASK)), *arguments)
    shown = ast.unparse(node).replace(_MASK, "")[:60]
    raise ChaosbenchError(f"{shown!r} is not allowed in an expression.\n{_ALLOWED}")
