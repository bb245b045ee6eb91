"""Makes a copy of a loop or a function in which a Guard sees every name, call, attribute and branch.

The copy keeps the original's file, lines and columns, so what it issues has the user's source lines.
Syntax that is not listed here stops tracing if it is reached.
"""

import ast
import pickle
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import CodeType
from typing import Any

from msot_jupyter.model.tracing.levels import UntraceableError
from msot_jupyter.model.tracing.syntax_trees import definition_of

GUARD = "_msot_guard"
_DEFINED = "_msot_def_"  # before the name of a function, which is a Variable's in the copy
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, *_COMPREHENSIONS)
_YIELDS = (ast.Yield, ast.YieldFrom)
# These need no rewriting of their own, since the Guard admits only values whose operators have no effects.
_HARMLESS = (
    *(ast.Assign, ast.Expr, ast.Return, ast.Pass, ast.Break, ast.Continue, ast.While, ast.Assert, ast.Raise),
    *(ast.Constant, ast.Tuple, ast.Set, ast.Starred, ast.Slice, ast.SetComp, *_YIELDS),
)
_PURE_CALLS = {"min", "max", "abs", "int", "len"}


@lru_cache(maxsize=256)
def rewritten_loop(loop: ast.For, filename: str, name: str) -> tuple[CodeType, list[str]]:
    """A function that runs the loop's body over its argument, and the variables that it assigns."""
    if _leaves(loop.body, (ast.Break, ast.Return, *_YIELDS, ast.Await, ast.Global, ast.Nonlocal)):
        raise UntraceableError("its body has break, return or yield")
    loop, rewriter = _copy(loop), _Rewriter()
    assigned = _assigned([loop.target, *loop.body])
    body = rewriter.block(loop.body)
    traced = ast.For(rewriter.visit(loop.target), ast.Name("_msot_passes", ast.Load()), body, [])
    function: Any = ast.parse("def loop(_msot_passes): pass").body[0]
    function.body = [ast.copy_location(traced, loop)]
    return _compiled(ast.copy_location(function, loop), filename, name, ()), assigned


@lru_cache(maxsize=256)
def rewritten_function(code: CodeType, filename: str) -> CodeType:
    """Its defaults and its closure are the original function's, with one more cell for the Guard."""
    node = _copy(definition_of(code))
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    return _compiled(_Rewriter().function(node), filename, code.co_name, code.co_freevars)


def _copy(node: Any) -> Any:
    return pickle.loads(pickle.dumps(node))  # several times as fast as deepcopy


def _compiled(function: Any, filename: str, name: str, free: Iterable[str]) -> CodeType:
    outer: Any = ast.parse(f"def outer({', '.join([GUARD, *free])}): pass").body[0]
    if isinstance(function, ast.Lambda):
        function = ast.Expr(function)
    else:
        function.name = _DEFINED
    outer.body = [function]
    code = compile(ast.fix_missing_locations(ast.Module([outer], [])), filename, "exec", dont_inherit=True)
    for _ in range(2):
        code = next(constant for constant in code.co_consts if type(constant) is CodeType)
    return _with_names(code).replace(co_name=name)


def _with_names(code: CodeType) -> CodeType:
    constants = [_with_names(one) if type(one) is CodeType else one for one in code.co_consts]
    return code.replace(co_name=code.co_name.removeprefix(_DEFINED), co_consts=tuple(constants))


def _in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        yield node
        if not isinstance(node, _SCOPES):
            yield from _in_scope(ast.iter_child_nodes(node))


def _assigned(nodes: Iterable[ast.AST]) -> list[str]:
    names = [
        node.name if isinstance(node, ast.FunctionDef) else node.id
        for node in _in_scope(nodes)
        if isinstance(node, ast.FunctionDef) or (isinstance(node, ast.Name) and type(node.ctx) is ast.Store)
    ]
    return list(dict.fromkeys(names))


def _leaves(nodes: Iterable[ast.AST], kinds: tuple[type, ...]) -> bool:
    """Whether control can leave these statements by one of those kinds of node."""
    for node in nodes:
        if isinstance(node, kinds):
            return True
        if isinstance(node, ast.For | ast.While):
            past_loop = tuple(kind for kind in kinds if kind not in (ast.Break, ast.Continue))
            if _leaves(node.orelse, kinds) or _leaves(ast.iter_child_nodes(node), past_loop):
                return True
        elif not isinstance(node, _SCOPES) and _leaves(ast.iter_child_nodes(node), kinds):
            return True
    return False


def _has_no_effects(*nodes: ast.AST) -> bool:
    """Whether they seem to, from their syntax. The Guard makes sure."""
    return not any(
        isinstance(node, _YIELDS)
        or (isinstance(node, ast.Call) and ast.unparse(node.func) not in _PURE_CALLS)
        for tree in nodes
        for node in ast.walk(tree)
    )


def _guard(method: str, at: ast.AST, *arguments: Any) -> ast.Call:
    given = [one if isinstance(one, ast.expr) else ast.Constant(one) for one in arguments]
    function = ast.Attribute(ast.Name(GUARD, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(function, given, []), at)


def _lambda(body: ast.expr, *parameters: str) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], list(map(ast.arg, parameters)), None, [], [], None, []), body)


def _refusal(node: ast.AST, what: str) -> Any:
    call = _guard("refuse", node, f"it has {what}")
    return ast.copy_location(ast.Expr(call), node) if isinstance(node, ast.stmt) else call


def _stored(holder: ast.expr, at: ast.AST) -> ast.Attribute:
    return ast.copy_location(ast.Attribute(holder, "value", ast.Store()), at)


class _Rewriter(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        is_listed = isinstance(node, _HARMLESS) or f"visit_{type(node).__name__}" in vars(_Rewriter)
        if isinstance(node, ast.stmt | ast.expr) and not is_listed:
            return _refusal(node, f"syntax that is not traced ({type(node).__name__})")
        return super().visit(node)

    def block(self, statements: list[ast.stmt], exit_kind: type = ast.Continue) -> list[ast.stmt]:
        """The body of a loop or a function. `if c: continue` becomes a branch around all that follows."""
        for at, node in enumerate(statements):
            if isinstance(node, ast.If) and not node.orelse and type(node.body[-1]) is exit_kind:
                rest = statements[at + 1 :]
                if exit_kind is ast.Continue or not _gives_a_value([node, *rest]):
                    node.body[-1] = ast.copy_location(ast.Pass(), node)
                    node.orelse = rest
                    return [*map(self.visit, statements[:at]), self.visit_If(node, exit_kind)]
        return list(map(self.visit, statements))

    def function(self, node: Any) -> Any:
        arguments = node.args
        parameters = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
        parameters += filter(None, (arguments.vararg, arguments.kwarg))
        for parameter in parameters:
            parameter.annotation = None
        arguments.defaults = list(map(self.visit, arguments.defaults))
        arguments.kw_defaults = [default and self.visit(default) for default in arguments.kw_defaults]
        if isinstance(node, ast.Lambda):
            node.body = self.visit(node.body)
            return node
        node.decorator_list, node.returns = [], None
        for shared in _in_scope(node.body):
            if isinstance(shared, ast.Global | ast.Nonlocal):
                node.body = [_refusal(shared, "a global or nonlocal variable")]
                return node
        given, prologue = {parameter.arg for parameter in parameters}, []
        for name in _assigned(node.body):
            variable = _guard("variable", node, name, *[ast.Name(name, ast.Load())] * (name in given))
            prologue.append(ast.Assign([ast.Name(name, ast.Store())], variable))
        node.body = [*prologue, *self.block(node.body, ast.Return)]
        return node

    def visit_Lambda(self, node: ast.Lambda) -> Any:
        return self.function(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        if node.decorator_list:
            return _refusal(node, "a decorator")
        variable, node.name = _stored(ast.Name(node.name, ast.Load()), node), _DEFINED + node.name
        bound = ast.copy_location(ast.Assign([variable], ast.Name(node.name, ast.Load())), node)
        return ast.copy_location(ast.If(ast.Constant(True), [self.function(node), bound], []), node)

    def visit_Name(self, node: ast.Name) -> Any:
        if node.id.startswith("__"):  # in a class, Python would rename it
            name = _refusal(node, "a private name")
        else:
            name = ast.copy_location(ast.Name(node.id, ast.Load()), node)
        return _stored(name, node) if type(node.ctx) is ast.Store else _guard("get", node, name)

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if type(node.ctx) is ast.Store:
            return _stored(_guard("slot", node, self.visit(node.value), node.attr), node)
        return _guard("attribute", node, self.visit(node.value), node.attr)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        holder, node.slice = self.visit(node.value), self.visit(node.slice)
        node.value = _guard("changing" if type(node.ctx) is ast.Store else "indexed", node, holder)
        return node

    def visit_Call(self, node: ast.Call) -> Any:
        # A method call stays one, because Python gives it the line of the method's name.
        if isinstance(function := node.func, ast.Attribute):
            function.value = _guard("receiver", node, self.visit(function.value), function.attr)
        else:
            node.func = _guard("callee", node, self.visit(function))
        node.args, node.keywords = list(map(self.visit, node.args)), list(map(self.visit, node.keywords))
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        return self.visit(
            ast.copy_location(ast.Assign([node.target], node.value) if node.value else ast.Pass(), node)
        )

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        if not _has_no_effects(node.target):
            return _refusal(node, "a call in the target of an assignment")
        old = _copy(node.target)
        old.ctx = ast.Load()
        value = ast.BinOp(_guard("immutable", node, self.visit(old)), node.op, self.visit(node.value))
        return ast.copy_location(ast.Assign([self.visit(node.target)], value), node)

    def visit_For(self, node: ast.For) -> Any:
        is_whole = not _leaves(node.body, (ast.Break, ast.Return))
        node.iter = _guard("loop", node.iter, self.visit(node.iter), is_whole, _leaves(node.body, _YIELDS))
        node.target, node.body = self.visit(node.target), self.block(node.body)
        node.orelse = list(map(self.visit, node.orelse))
        return node

    def visit_If(self, node: ast.If, exit_kind: type | None = None) -> Any:
        """It becomes a loop over the sides that some pass takes, unless control can jump out of it."""
        yields, test = _leaves([*node.body, *node.orelse], _YIELDS), self._condition(node.test)
        node.body = list(map(self.visit, node.body))
        node.orelse = self.block(node.orelse, exit_kind) if exit_kind else list(map(self.visit, node.orelse))
        if _leaves([*node.body, *node.orelse], (ast.Break, ast.Continue, ast.Return)):
            node.test = test
            return node
        node.test = ast.Name("_msot_side", ast.Load())
        sides = _guard("sides", node, test, bool(node.orelse), yields)
        return ast.copy_location(ast.For(ast.Name("_msot_side", ast.Store()), sides, [node], []), node)

    def _condition(self, node: ast.expr) -> Any:
        """Only its truth matters, so `i % 2 and i > 3` need not have one type."""
        if isinstance(node, ast.BoolOp):
            return self._joined(node, self._condition)
        return _guard("truth", node, self.visit(node))

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        return self._joined(node, self.visit)

    def _joined(self, node: ast.BoolOp, rewrite: Any) -> Any:
        is_pure = _has_no_effects(*node.values[1:])
        joined, *others = node.values = list(map(rewrite, node.values))
        for other in others:
            method = "both" if isinstance(node.op, ast.And) else "either"
            joined = _guard(method, node, joined, _guard("without_effects", node, _lambda(other)))
        return joined if is_pure else node

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        if not _has_no_effects(node.body, node.orelse):
            return self.generic_visit(node)
        sides = [
            _guard("without_effects", node, _lambda(self.visit(side))) for side in (node.body, node.orelse)
        ]
        return _guard("choose", node, self._condition(node.test), *sides)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):
            return _guard("negation", node, self._condition(node.operand))
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        self.generic_visit(node)
        return _guard("modulo", node, node.left, node.right) if isinstance(node.op, ast.Mod) else node

    def visit_Compare(self, node: ast.Compare) -> Any:
        if len(node.ops) > 1:
            if not _has_no_effects(*node.comparators):
                return _refusal(node, "a call in a chain of comparisons")
            steps = zip([node.left, *map(_copy, node.comparators)], node.ops, node.comparators, strict=False)
            pairs: list[ast.expr] = [ast.copy_location(ast.Compare(a, [op], [b]), node) for a, op, b in steps]
            return self.visit(ast.copy_location(ast.BoolOp(ast.And(), pairs), node))
        self.generic_visit(node)
        if not isinstance(node.ops[0], ast.Is | ast.IsNot):
            return node
        same = _guard("identical", node, node.left, node.comparators[0])
        return same if isinstance(node.ops[0], ast.Is) else ast.UnaryOp(ast.Not(), same)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Any:
        values = []
        for part in ast.walk(node):
            if isinstance(part, ast.FormattedValue):
                if part.conversion != -1:
                    return _refusal(node, "a conversion in an f-string")
                values.append(part)
        given = []
        for at, part in enumerate(values):
            given.append(self.visit(part.value))
            part.value = ast.Name(f"_{at}", ast.Load())
        return _guard("evaluate", node, _lambda(node, *[f"_{at}" for at in range(len(given))]), *given)

    def visit_With(self, node: ast.With) -> Any:
        self.generic_visit(node)
        for item in node.items:
            item.context_expr = _guard("context", item.context_expr, item.context_expr)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> Any:
        """Its targets stay Python's own variables, as it is never traced itself."""
        if not all(isinstance(part, ast.Name | ast.Tuple | ast.Store) for part in ast.walk(node.target)):
            node.iter = _refusal(node.iter, "a comprehension that assigns to an object")
        else:
            node.iter, node.ifs = self.visit(node.iter), list(map(self.visit, node.ifs))
        return node

    def _made(self, node: Any) -> Any:
        self.generic_visit(node)
        return node if type(getattr(node, "ctx", None)) is ast.Store else _guard("made", node, node)

    visit_List = visit_Dict = visit_ListComp = visit_DictComp = visit_GeneratorExp = _made  # noqa: N815


def _gives_a_value(nodes: list[ast.stmt]) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in _in_scope(nodes))
