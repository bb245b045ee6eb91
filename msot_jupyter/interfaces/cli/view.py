"""Summarise a result of `msprof op` or msKPP, a saved profile or a trace, or write it as one offline page."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from msot_jupyter.profile import read


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a folder, one of its files, or a zip")
    parser.add_argument("--kernel", help="which of several kernels or launches: its name, or a part of it")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="report.html", help="write a page with every view"
    )


def run(args: Namespace) -> int:
    page = args.output and args.output.expanduser()
    # An earlier page may be replaced, but never the profile's own files by a slip.
    if page and page.exists() and page.suffix.lower() not in (".html", ".htm"):
        raise FileExistsError(f"{page} exists and is not a page; choose a name that ends in .html")
    if page and not page.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {page.parent} for the page")
    profile = read(args.path, args.kernel)
    print(profile)
    if page:
        profile.to_html(page)
        print(f"Page written to {page}")
    return 0
