"""The widgets' scripts and styles."""

from functools import cache
from pathlib import Path


@cache
def asset(path: str) -> str:
    """The text of a file inside `views/`. Given a Path instead, anywidget would keep every instance alive."""
    return (Path(__file__).parent / path).read_text("utf-8")
