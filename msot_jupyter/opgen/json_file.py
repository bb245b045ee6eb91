"""A JSON file whose every value knows where it is, so that an error can say so."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from msot_jupyter.opgen.definition import DefinitionError

T = TypeVar("T")

MAX_FILE_BYTES = 10 << 20  # as in msOpGen
_MAX_SHOWN = 60


@dataclass(frozen=True)
class Node:
    value: Any  # None also where the key is absent
    file: Path
    path: str = ""

    def __str__(self) -> str:
        if isinstance(self.value, list | dict):
            return f"{'a list' if isinstance(self.value, list) else 'an object'} of {len(self.value)}"
        text = json.dumps(self.value, ensure_ascii=not str(self.value).isprintable())
        return text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}..."

    def fail(self, problem: str) -> NoReturn:
        raise DefinitionError(f"{self.file}: {self.path.lstrip('.') or 'the top level'}: {problem}")

    def refuse(self, wanted: str) -> NoReturn:
        self.fail(f"{'missing' if self.value is None else f'cannot be {self}'}; write {wanted}")

    def fields(self, *keys: str) -> list["Node"]:
        """An object's values for those keys. Letter case and underscores in a key do not matter."""
        if not isinstance(self.value, dict):
            self.refuse(f"an object with the keys {', '.join(keys)}")
        spellings = {_plain(key): key for key in keys}
        found: dict[str, str] = {}
        others = []
        for given in self.value:
            key = spellings.get(_plain(given))
            if key is None:
                others.append(given)
            elif found.setdefault(key, given) != given:
                self.fail(f"the key {key} is there twice; remove one")
        # Other keys are ignored, but a misspelt one would lose what it holds.
        for key in keys:
            for near in () if key in found else get_close_matches(key, others, 1, cutoff=0.85):
                self.fail(f'unknown key {json.dumps(near)}; write "{key}"')
        return [Node(self.value.get(found.get(key)), self.file, f"{self.path}.{key}") for key in keys]

    def items(self, most: int) -> list["Node"]:
        """A list's items. Anything else counts as a list of itself, and null as an empty one."""
        if not isinstance(self.value, list):
            return [] if self.value is None else [self]
        if len(self.value) > most:
            self.fail(f"{len(self.value):,} items are past the limit of {most:,}")
        return [Node(item, self.file, f"{self.path}[{at}]") for at, item in enumerate(self.value)]

    def word(self, wanted: str) -> str:
        if not isinstance(self.value, str):
            self.refuse(wanted)
        return self.value.strip()

    def choice(self, meanings: Mapping[str, T], wanted: str) -> T:
        """What this word means, in any letter case."""
        word = self.word(wanted).lower()
        if word not in meanings:
            self.refuse(wanted + suggestion(word, meanings))
        return meanings[word]


def suggestion(word: str, known: Collection[str]) -> str:
    return "".join(f' (did you mean "{near}"?)' for near in get_close_matches(word[:_MAX_SHOWN], known, 1))


def _plain(key: str) -> str:
    return re.sub(r"[\s_]", "", key.lower())


def load(file: Path) -> Node:
    if file.suffix.lower() in (".xls", ".xlsx"):
        raise DefinitionError(f"{file}: spreadsheets are not read; describe the operator in msOpGen's JSON")
    if not file.exists() or file.is_dir():
        raise FileNotFoundError(f"there is no file {file}; -i takes the operator's JSON definition")
    with file.open("rb") as stream:
        data = stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise DefinitionError(f"{file}: past the limit of {MAX_FILE_BYTES >> 20} MB; split it")
    try:
        return Node(json.loads(data, object_pairs_hook=partial(_object, file), parse_int=_integer), file)
    except json.JSONDecodeError as error:
        raise DefinitionError(f"{file}: {_syntax_problem(error)}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DefinitionError(f"{file}: line {line}: not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise DefinitionError(f"{file}: nested too deeply; a definition has about six levels") from None


def _integer(digits: str) -> int | float:
    """Python refuses an int of thousands of digits, and could not say where it is."""
    return int(digits) if len(digits) < 100 else float(digits)


def _object(file: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            name = Node(found.get("name", found.get("op")), file)
            owner = "an object" if name.value is None else str(name)
            raise DefinitionError(f"{file}: {owner} has the key {Node(key, file)} twice; remove one")
        found[key] = value
    return found


def _syntax_problem(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not after.strip():
        cure = "close every bracket and brace" if before else "the file is empty; describe an operator in it"
    elif after.startswith(("//", "/*", "#")):
        cure = "JSON has no comments; remove this one"
    elif re.match(r",\s*[\]}]", before[-1:] + after) or re.match(r",\s*[\]}]", after):
        cure = "remove the comma before the closing bracket"
    elif not after[0].isascii() or after[0] == "'":
        cure = f'replace {after[0]!r} with plain punctuation, such as " , or :'
    elif not before:
        cure = "remove what comes before the opening bracket"
    elif error.msg == "Extra data":
        cure = "put the operators in one list, and nothing after it"
    else:
        cure = "look for a missing comma, double quote or bracket just before this"
    return f"line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}); {cure}"
