"""Saves an offline page."""

from pathlib import Path

from msot_jupyter.formats.drafts import drafted


def write_page(path: str | Path, html: str) -> None:
    """It replaces an HTML file, so that a cell can run again, but no other kind."""
    path = Path(path).expanduser()
    if path.is_file() and path.suffix.lower() not in (".html", ".htm") and path.stat().st_size:
        raise FileExistsError(f"{path} exists and is not an .html file, so it was left as it is")
    path = path.resolve()  # a link keeps pointing to the page
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent} for the page")
    with drafted(path.parent, replace=True) as draft:
        (draft / path.name).write_bytes(html.encode("utf-8", "replace"))
