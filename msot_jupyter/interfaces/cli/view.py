"""Summarise the profile of a kernel or of a whole application, or write it as one offline page."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from msot_jupyter.application import read_either


def add_reading_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a folder, one of its files, or a zip")
    parser.add_argument("--kernel", help="which of several kernels or launches: its name, or a part of it")
    parser.add_argument("--chip", help="that an application ran on; by default it is inferred")


def add_arguments(parser: ArgumentParser) -> None:
    add_reading_arguments(parser)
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
    profile = read_either(args.path, args.kernel, args.chip)
    print(profile)
    if page:
        profile.to_html(page)
        print(f"Page written to {page}")
    return 0
