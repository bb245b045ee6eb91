"""A real build compiles a source once for each kind of core. Here one text must do for both.

So a function that differs between the kinds gets both bodies, and chooses when it runs.
"""

import re
from collections.abc import Iterator

from msot_jupyter.ascendc.dialect import Edit, Unit, closing, edited, parameter_names

KIND_MACROS = re.compile(r"__DAV_(?:C220_)?(?:CUBE|VEC)__")
_IS_CUBE = "::msot::core->is_cube"
_CORE_TYPE = rf"\(\({_IS_CUBE} != 0\) \? ::AscendC::AIC : ::AscendC::AIV\)"  # g_coreType
_AS_CONSTANT = re.compile(rf"(?:constexpr\s+[\w:]+\s+\w+\s*=|\w\s*<(?:[\w\s:]+,)*)[\s(]*?{_CORE_TYPE}")
_AS_DEFAULT = re.compile(
    rf"template\s*<\s*\w+\s+(\w+)\s*=\s*({_CORE_TYPE})\s*>"
    r"(?:[^;{}()]|\(\(.*?\)\))*?(operator\s*\(\s*\)|\w+)\s*(?=\((?!\())"
)
_FUNCTION_HEAD = re.compile(r"\)\s*(?:const\b|noexcept\b|override\b|final\b|&|\s)*(?:->[^{};]*)?$")


def for_both_kinds(vector: Unit, cube: Unit) -> str:
    """From a source as preprocessed for each kind. They are one Unit if it tests none of KIND_MACROS."""
    if cube is vector and "::AscendC::AIC :" not in vector.users_code:
        return vector.text
    lines = (vector.lines, cube.lines) if cube is not vector else ({}, {})
    # Where the two part: the end of the last line that they share, in each.
    forks = dict[tuple[int, int], list[tuple[str, int, str]]]()
    for own in lines:
        fork = 0, 0
        for line in own:
            if all(line in one for one in lines):
                fork = lines[0][line], lines[1][line]
            else:
                forks.setdefault(fork, []).extend([line] * (own is lines[1]))
    constants = ([found.end() for found in _AS_CONSTANT.finditer(one.users_code)] for one in (vector, cube))
    for pair in zip(*constants, strict=False):
        forks.setdefault((pair[0], pair[1]), [])

    edits = set(_templates_of_kind(vector.users_code))
    for (at, cube_at), cube_only in forks.items():
        body, cube_body = _function_around(vector.users_code, at), _function_around(cube.users_code, cube_at)
        if body and cube_body:
            choice = f"{{ if (::msot::core && {_IS_CUBE})"
            edits.add((*body, f"{choice}{_copy(cube, cube_body, 1)} else{_copy(vector, body, 0)} }}"))
        elif cube_only:
            added = "".join(f'\n# {number} "{file}"\n{code}' for file, number, code in cube_only)
            edits.add((at, at, added + vector.marker(at)))
    return edited(vector.text, edits)


def _copy(unit: Unit, body: tuple[int, int], is_cube: int) -> str:
    return unit.marker(body[0]) + unit.text[slice(*body)].replace(_IS_CUBE, str(is_cube))


def _function_around(code: str, at: int) -> tuple[int, int] | None:
    """The span of the outermost function's body that holds a position."""
    opened: list[int] = []
    for brace in re.compile("[{}]").finditer(code, 0, at):
        opened = [*opened, brace.start()] if brace[0] == "{" else opened[:-1]
    for start in opened:
        if _FUNCTION_HEAD.search(code, max(code.rfind(end, 0, start) for end in ";{}") + 1, start):
            return start, closing(code, start) + 1
    return None


def _templates_of_kind(code: str) -> Iterator[Edit]:
    """`template <int kind = g_coreType>` gets a default instance, which calls that of the running core."""
    for found in _AS_DEFAULT.finditer(code):
        kind, name, end = found[1], found[3], closing(code, found.end())
        given = ", ".join(parameter_names(code[found.end() + 1 : end]))
        cube, vector = (f"return {name}<::AscendC::{one}>({given});" for one in ("AIC", "AIV"))
        choice = f"{{ if constexpr ({kind} == ::AscendC::MIX) {{ if ({_IS_CUBE}) {cube} {vector} }}"
        body = min(at for mark in ";{" if (at := code.find(mark, end)) >= 0)
        yield *found.span(2), "::AscendC::MIX"
        if code[body] == ";":
            yield body, body + 1, f"{choice} }}"
        else:
            yield body, body, f"{choice} else "
            yield closing(code, body), closing(code, body), "}"
