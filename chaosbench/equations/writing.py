"""Equations as a person writes them, and in LaTeX."""

import ast
import re
import unicodedata
from collections.abc import Mapping

from chaosbench.equations.statement import Statement
from chaosbench.equations.syntax import OPERATORS

_COMPARISON, _SUM, _PRODUCT, _POWER, _ATOM = range(5)  # how tightly each binds
_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma
tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"""
_DIGITS = 4


class _Source:
    """As the parser reads it. The numbers in `values` stand for the parameters of those names."""

    times, brackets = " * ", "({})"

    def __init__(self, values: Mapping[str, float] | None = None) -> None:
        self.values = values or {}

    def number(self, value: float) -> str:
        return repr(value).removesuffix(".0")

    def name(self, name: str) -> str:
        return name

    def call(self, name: str, arguments: list[str]) -> str:
        return f"{name}({', '.join(arguments)})"

    def power(self, base: str, exponent: ast.expr) -> str:
        return f"{base}**{self.text(exponent, _ATOM)}"

    def quotient(self, above: ast.expr, below: ast.expr) -> str:
        return f"{self.text(above, _PRODUCT)} / {self.text(below, _POWER)}"

    def product(self, left: str, right: str) -> str:
        return left + self.times + right

    def comparison(self, sign: str) -> str:
        return sign

    def text(self, tree: ast.expr, least: int = _COMPARISON) -> str:
        """In brackets, if it binds less tightly than `least`."""
        text, binding = self._bare(tree)
        return self.brackets.format(text) if binding < least else text

    def _bare(self, tree: ast.expr) -> tuple[str, int]:
        match tree:
            case ast.Name(name) if name not in self.values:
                return self.name(name), _ATOM
            case ast.Name(name):
                return self.number(value := self.values[name]), _ATOM if value >= 0 else _PRODUCT
            case ast.Constant(float() as value):
                return self.number(value), _ATOM if value >= 0 else _PRODUCT
            case ast.UnaryOp(_, operand):
                return f"-{self._unsigned(operand, _PRODUCT)}", _PRODUCT
            case ast.BinOp(left, ast.Add(), right):
                first, second = self.text(left, _SUM), self.text(right, _PRODUCT)
                return first + (f" - {second[1:]}" if second[0] == "-" else f" + {second}"), _SUM
            case ast.BinOp(left, ast.Sub(), right):
                return f"{self.text(left, _SUM)} - {self._unsigned(right, _PRODUCT)}", _SUM
            case ast.BinOp(left, ast.Mult(), right):
                divides = isinstance(left, ast.BinOp) and isinstance(left.op, ast.Div)
                first = self.text(left, _POWER if divides and self.times == " " else _PRODUCT)
                return self.product(first, self.text(right, _POWER)), _PRODUCT
            case ast.BinOp(left, ast.Div(), right):
                return self.quotient(left, right), _PRODUCT
            case ast.BinOp(left, ast.Pow(), right):
                return self.power(self.text(left, _ATOM), right), _POWER
            case ast.BinOp(left, _, right):
                return self.call("mod", [self.text(left), self.text(right)]), _ATOM
            case ast.Compare(left, [test], [right]):
                sign = self.comparison(OPERATORS[type(test)])
                return f"{self.text(left, _SUM)} {sign} {self.text(right, _SUM)}", _COMPARISON
            case ast.Call(ast.Name(name), arguments):
                return self.call(name, [self.text(one) for one in arguments]), _ATOM
        raise ValueError("the tree was not made by the parser")

    def _unsigned(self, tree: ast.expr, least: int) -> str:
        text = self.text(tree, least)
        return self.brackets.format(text) if text[0] == "-" else text


class _Plain(_Source):
    times = " "

    def number(self, value: float) -> str:
        digits = _DIGITS if value in self.values.values() else 10
        return f"{value:.{digits}g}"

    def power(self, base: str, exponent: ast.expr) -> str:
        return f"{base}^{self.text(exponent, _ATOM)}"

    def product(self, left: str, right: str) -> str:
        return left + (" * " if right[0].isdigit() else self.times) + right

    def left_side(self, state: str, is_map: bool) -> str:
        return f"next {state} =" if is_map else f"d{state}/dt ="


class _Latex(_Plain):
    times, brackets = r" \, ", r"\left({}\right)"

    def number(self, value: float) -> str:
        return re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", super().number(value))

    def name(self, name: str) -> str:
        if parts := re.fullmatch(r"([^\W\d_]+)_?(\d+|(?<=_)\w+)", name):
            return f"{self._word(parts[1])}_{{{self._word(parts[2])}}}"
        return self._word(name)

    def call(self, name: str, arguments: list[str]) -> str:
        inner = ", ".join(arguments)
        if name in ("sqrt", "abs"):
            return rf"\sqrt{{{inner}}}" if name == "sqrt" else rf"\left|{inner}\right|"
        function = rf"\operatorname{{{name}}}" if name.isalnum() and name[1:] else self.name(name)
        return function + self.brackets.format(inner)

    def power(self, base: str, exponent: ast.expr) -> str:
        return f"{{{base}}}^{{{self.text(exponent)}}}"

    def quotient(self, above: ast.expr, below: ast.expr) -> str:
        return rf"\frac{{{self.text(above)}}}{{{self.text(below)}}}"

    def product(self, left: str, right: str) -> str:
        return left + (r" \cdot " if right[0].isdigit() else self.times) + right

    def comparison(self, sign: str) -> str:
        return {"<=": r"\le", ">=": r"\ge"}.get(sign, sign)

    def left_side(self, state: str, is_map: bool) -> str:
        name = self.name(state)
        return f"{{{name}}}' =" if is_map else rf"\frac{{d{name}}}{{dt}} ="

    def _word(self, word: str) -> str:
        if len(word) == 1 and (letter := unicodedata.name(word, "")).startswith("GREEK"):
            spelled = letter.split()[-1].lower().replace("lamda", "lambda")
            word = spelled.capitalize() if word.isupper() else spelled
        if word in _GREEK.split():
            return f"\\{word}"
        plain = len(word) == 1 and word != "_"
        return word if plain or word.isdigit() else r"\mathrm{" + word.replace("_", r"\_") + "}"


def source(tree: ast.expr) -> str:
    return _Source().text(tree)


def written(statement: Statement, values: Mapping[str, float], latex: bool = False) -> list[str]:
    """A line for each equation, with numbers for the parameters in `values`."""
    if not statement.is_text:
        return []
    pen = (_Latex if latex else _Plain)(values)
    sides = [
        (pen.left_side(name, statement.is_map), tree)
        for name, tree in statement.trees("rules").items()
    ]
    sides += [(f"{pen.name(name)} =", tree) for name, tree in statement.trees("let").items()]
    return [f"{left} {pen.text(tree)}" for left, tree in sides]
