"""Reads from a model's source which variables hold a tensor, and since when. Recording does not note it."""

import ast
from collections.abc import Iterator, Sequence

from msot_jupyter.errors.places import Place
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT
from msot_jupyter.model.naming import nodes_around, operand_expression


def declared_names(origin: Place) -> tuple[str, ...]:
    """The variables that a call of Tensor is assigned to, as in "`x`"."""
    return tuple(
        name
        for name, _, value in _assignments(nodes_around(origin))
        for node in ast.walk(value)
        if isinstance(node, ast.Call) and (node.end_lineno, node.end_col_offset) == origin.span[1::2]
    )


def may_predate(program: Program, places: Sequence[Place], row: int, slot: int, write_row: int) -> bool:
    """Whether an operand may be a view or a result that was made before `write_row` wrote its data.

    With one buffer it sees that write. With two it keeps the old buffer, so the model's result changes.
    """
    place, write_place = places[program.site[row]], places[program.site[write_row]]
    spec = program.signatures[program.signature[row]].operands[slot]
    is_view = spec is not None and spec.is_view
    expression = _expression(program, place, row, slot)
    if expression is None:
        return is_view
    written = _expression(program, write_place, write_row, OUT)
    # A handle that is written through follows its tensor to the next buffer.
    follows = ast.unparse(written) if written and _function(write_place) == _function(place) else None
    write_line, line = _line_of_write(program, place, row, write_row), place.line
    assignments = list(_assignments(nodes_around(place)))
    while True:
        while isinstance(expression, ast.Subscript):
            expression, is_view = expression.value, False
        if isinstance(expression, ast.Call):  # made on the spot
            return False
        name = ast.unparse(expression)
        if name == follows:
            return False
        earlier = [(end, value) for target, end, value in assignments if target == name and end < line]
        if not earlier:  # a parameter, or a variable of another cell
            return is_view
        line, expression = max(earlier, key=lambda found: found[0])
        if not isinstance(expression, ast.Name | ast.Attribute):
            if not any(isinstance(node, ast.Subscript) for node in _outside_declarations(expression)):
                return is_view and line < write_line
            if line < write_line:
                return True


def _function(place: Place) -> tuple[str, str]:
    return place.code.co_filename, place.code.co_name


def _expression(program: Program, place: Place, row: int, slot: int) -> ast.expr | None:
    return operand_expression(place, program.signatures[program.signature[row]].instruction, slot)


def _line_of_write(program: Program, place: Place, row: int, write_row: int) -> int:
    """In the function that issued `row`: the line that led to the write, or else the function's first."""
    sources = program.sources
    here = sources.sites[program.site[row]]
    frames = sources.stack(int(program.site[write_row]))
    lines = (at.line for at in frames if (at.file, at.function) == (here.file, here.function))
    return next(lines, place.code.co_firstlineno)


def _assignments(nodes: list[ast.AST]) -> Iterator[tuple[str, int, ast.expr]]:
    """Each variable that is assigned, the line at which that is done, and what it is given."""
    for node in nodes:
        if isinstance(node, ast.Assign):
            pairs = [(target, node.value) for target in node.targets]
        elif isinstance(node, ast.AnnAssign | ast.NamedExpr) and node.value:
            pairs = [(node.target, node.value)]
        elif isinstance(node, ast.For):
            pairs = [(node.target, node.iter)]
        else:
            continue
        for target, value in pairs:
            names = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
            is_spelt_out = (
                names != [target] and isinstance(value, ast.Tuple) and len(value.elts) == len(names)
            )
            for at, name in enumerate(names):
                part = value.elts[at] if is_spelt_out and isinstance(value, ast.Tuple) else value
                yield ast.unparse(name), value.end_lineno or value.lineno, part


def _outside_declarations(node: ast.AST) -> Iterator[ast.AST]:
    """A subscript among the arguments of Tensor makes no view."""
    if not (isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Tensor")):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _outside_declarations(child)
