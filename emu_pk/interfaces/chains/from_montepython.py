"""MontePython's chains and best fits, in CLASS's names, with the `log.param` of their folder."""

import ast
import operator
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from emu_pk.cosmology.neutrinos import lightest_mass
from emu_pk.interfaces.chains.chain import Chain, Wishes, cells_of, converter, with_outputs
from emu_pk.interfaces.codes.classy import CLASS
from emu_pk.interfaces.codes.code import Inputs

_CHAIN = re.compile(r".*__\d+\.txt")
_SETTING = re.compile(r"\s*data\.(parameters|cosmo_arguments)\b")
_OPERATORS = {ast.Div: operator.truediv, ast.Mult: operator.mul}
# Its own names for the sum of the masses, with the splittings that it takes for an ordering.
_TOTALS = {"M_tot": None, "M_tot_NH": (7.5e-5, 2.524e-3), "M_tot_IH": (2.439e-3, 2.514e-3)}
_OF_THE_SOLVER = ("recombination",)  # a row's cosmology is the same


def _literal(node: ast.expr) -> Any:
    """The file is Python, but is never run."""
    if isinstance(node, ast.BinOp) and ast.unparse(node.left).startswith("data.path["):
        return _literal(node.right)  # a file in CLASS's folder
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return _OPERATORS[type(node.op)](float(_literal(node.left)), float(_literal(node.right)))
    return list(map(_literal, node.elts)) if isinstance(node, ast.List) else ast.literal_eval(node)


def _settings(path: Path) -> Iterator[tuple[str, str, Any]]:
    """Each one's dictionary, name and value."""
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), start=1):
        if not (found := _SETTING.match(line)):
            continue
        try:
            match ast.parse(line.strip()).body[0]:
                case ast.Assign(targets=[ast.Subscript(slice=key)], value=value):
                    yield found[1], _literal(key), _literal(value)
                case ast.Expr(value=ast.Call(args=[update])):
                    yield from ((found[1], name, x) for name, x in _literal(update).items())
                case _:
                    raise ValueError
        except ArithmeticError, AttributeError, SyntaxError, TypeError, ValueError:
            raise ValueError(f"line {number} of {path.name} is not a plain value.") from None


def _in_class_names(values: Inputs) -> dict[str, Any]:
    """`m_ncdm__2` is the second entry of a list."""
    inputs: dict[str, Any] = {}
    for name in sorted(values):
        stem, _, index = name.partition("__")
        inputs[stem] = [*inputs.get(stem, []), values[name]] if index else values[name]
    for name in inputs.keys() & _TOTALS:
        total = inputs.pop(name)
        if splittings := _TOTALS[name]:
            lightest = lightest_mass(total, *splittings)
            inputs["m_ncdm"] = [lightest, *((lightest**2 + each) ** 0.5 for each in splittings)]
        else:
            inputs["m_ncdm"] = [total / 3] * int(inputs.get("N_ncdm", 1))
    return inputs


def recognise(path: Path, comments: list[str], wishes: Wishes) -> Chain | None:
    is_best_fit = path.suffix == ".bestfit" and bool(comments)
    if not (_CHAIN.fullmatch(path.name) or is_best_fit):
        return None
    if not (side := path.with_name("log.param")).exists():
        if is_best_fit:
            return None
        raise ValueError(
            "a MontePython chain needs its log.param, which holds each column's scale."
        )
    found = list(_settings(side))
    listed = {name: value for kind, name, value in found if kind == "parameters"}
    if bad := [name for name, x in listed.items() if not isinstance(x, list) or len(x) < 6]:
        raise ValueError(f"in log.param, {bad[0]} needs a list of six entries.")
    derived = [name for name, x in listed.items() if x[5] in ("derived", "derived_lkl")]
    varied = [name for name, x in listed.items() if x[3] != 0 and name not in derived]
    columns = ["multiplicity", "-loglike", *varied, *sorted(derived, key=lambda n: listed[n][5])]
    scales = {name: x[4] for name, x in listed.items()}
    passed = {*wishes.ignored, *_OF_THE_SOLVER}
    cosmological = [name for name, x in listed.items() if x[5] == "cosmo" and name not in passed]
    fixed = {name: x for kind, name, x in found if kind != "parameters" and name not in passed}
    fixed = {name: value for name, value in fixed.items() if name not in varied}
    fixed |= {name: listed[name][0] * scales[name] for name in cosmological if name not in varied}
    if is_best_fit:  # which holds true values
        columns, scales = cells_of(comments[-1].lstrip("#")), dict.fromkeys(scales, 1)
    outputs = [name for name in derived if CLASS.is_physics(name) and name in columns]
    names = with_outputs([*fixed, *(name for name in cosmological if name in varied)], outputs)
    fixed = {name: value for name, value in fixed.items() if name in names}
    read = [name for name in names if name not in fixed]
    if lacking := [name for name in read if name not in columns]:
        raise ValueError(f"log.param varies {lacking[0]}, which has no column.")
    convert = converter(CLASS, {}, _in_class_names(dict.fromkeys(names, 1.0)), wishes)
    return Chain(
        columns,
        read,
        lambda x: convert(_in_class_names(fixed | {name: x[name] * scales[name] for name in read})),
        None if is_best_fit else columns[0],
        tuple(name for _, name, _ in found if name in _OF_THE_SOLVER),
    )
