"""Which of the notebook's variables a cell's code reads, and how varied values win over its own."""

import ast
import copy
from collections.abc import Collection, Iterator
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

from msot_jupyter.errors.places import Place
from msot_jupyter.model.naming import nodes_around

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def without_assignments(tree: ast.Module, names: Collection[str]) -> tuple[ast.Module, set[str]]:
    """A copy in which `TILE = 8192` assigns nothing, and the names that had such a line.

    A line that follows from the value stays: `TILE = min(TILE, N)`, or `if TILE > N: TILE = N`.
    """
    tree, dropped = copy.deepcopy(tree), set[str]()

    def visit(node: ast.AST, free: set[str]) -> None:
        if isinstance(node, ast.If | ast.While):
            free = free - _names_in(node.test)
        if isinstance(node, ast.Assign):
            node.targets = [replaced(target, free - _names_in(node.value)) for target in node.targets]
        elif isinstance(node, ast.AnnAssign) and node.value:
            node.target, node.simple = replaced(node.target, free - _names_in(node.value)), 0
        elif isinstance(node, ast.For):
            for name in free & _names_in(node.target):
                raise ValueError(
                    f"the loop on line {node.lineno} sets `{name}`; remove it, or vary another name"
                )
        if not isinstance(node, (*_SCOPES, ast.expr)):
            for child in ast.iter_child_nodes(node):
                visit(child, free)

    def replaced(target: Any, free: set[str]) -> Any:
        if isinstance(target, ast.Tuple | ast.List):
            target.elts = [replaced(part, free) for part in target.elts]
        elif isinstance(target, ast.Starred):
            target.value = replaced(target.value, free)
        elif isinstance(target, ast.Name) and target.id in free:
            dropped.add(target.id)
            nowhere = ast.Subscript(ast.Dict([], []), ast.Constant(0), ast.Store())
            return ast.copy_location(nowhere, target)
        return target

    visit(tree, set(names))
    return ast.fix_missing_locations(tree), dropped


def _names_in(node: ast.AST) -> set[str]:
    return {found.id for found in ast.walk(node) if isinstance(found, ast.Name)}


def inputs_of(tree: ast.Module, code: CodeType, namespace: dict[str, Any]) -> set[str]:
    """The names that the cell reads before it sets them, or that the notebook's functions read for it."""
    own, read = set[str](), set[str]()
    for name, is_read in _uses(tree):
        if is_read:
            read.add(name)
        elif name not in read:
            own.add(name)
    waiting, found, seen = list(_names_read(code)), set[str](), set[int]()
    while waiting:
        name = waiting.pop()
        if name not in found and name not in own:
            found.add(name)
            for function in _functions_in(namespace.get(name), namespace, seen):
                waiting += _names_read(function.__code__)
    return found


def _uses(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """Each name that the cell's own statements use, in the order in which they do, and whether it is read."""
    match node:
        case ast.Name(name, context):
            yield name, isinstance(context, ast.Load)
        case ast.alias(name, alias):
            yield alias or name.partition(".")[0], False
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            for part in (
                *node.decorator_list,
                *(node.bases if isinstance(node, ast.ClassDef) else [node.args]),
            ):
                yield from _uses(part)
            yield node.name, False
        case ast.AugAssign(target, _, value):
            yield from ((name, True) for name in _names_in(target) | _names_in(value))
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp() | ast.Lambda():
            yield from ((name, True) for name in _names_in(node))
        case _:
            first = getattr(node, "value", None) or getattr(node, "iter", None)  # before its targets
            for child in sorted(ast.iter_child_nodes(node), key=lambda child: child is not first):
                yield from _uses(child)


def _names_read(code: CodeType) -> Iterator[str]:
    """Its global names. The code's own list also has attributes, which its source tells apart."""
    nodes, lines = nodes_around(Place(code, 0)), {line for *_, line in code.co_lines()}
    variables = {node.id for node in nodes if isinstance(node, ast.Name) and node.lineno in lines}
    yield from variables.intersection(code.co_names) if nodes else code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_read(constant)


def _functions_in(value: Any, namespace: dict[str, Any], seen: set[int]) -> Iterator[FunctionType]:
    """The notebook's own that calling `value` may run: through decorators, classes and collections."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        kind = type(value)  # isinstance would wake a lazy proxy
        if kind is FunctionType:
            if value.__globals__ is namespace:
                yield value
            waiting.append(vars(value).get("__wrapped__"))
        elif kind in (MethodType, staticmethod, classmethod):
            waiting.append(value.__func__)
        elif kind in (partial, property):
            waiting.append(value.func if kind is partial else value.fget)
        elif kind in (list, tuple, dict):
            waiting += filter(callable, value.values() if kind is dict else value)
        elif issubclass(kind, type):
            if value.__module__ == namespace.get("__name__"):
                waiting += [*vars(value).values(), *value.__bases__]
        else:
            waiting += [kind, callable(value) and getattr(value, "__dict__", {}).get("__wrapped__")]
