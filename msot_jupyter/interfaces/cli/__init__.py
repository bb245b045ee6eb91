"""The `msot` command. Each module here is one subcommand."""

import argparse
import codecs
import io
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

BAD_INPUT = 2
INTERRUPTED = 130

_ASCII_FORMS = str.maketrans({"µ": "u", "μ": "u", "×": "x", "–": "-", "−": "-", "’": "'", "→": "->"})


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    """Spells what the output's encoding lacks. GBK, which Chinese Windows gives a pipe, has no "µ"."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_ASCII_FORMS)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def main(argv: Sequence[str] | None = None) -> int:
    codecs.register_error("msot_ascii", _in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="msot_ascii")
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="msot", description="Ascend operator tools, with no device and no CANN."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    # Only the chosen command is imported, so that each starts quickly.
    for name in [name for name in names if name in argv[:1]] or names:
        module = import_module(f"{__name__}.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    end = argv.index("--") if "--" in argv else len(argv)
    args, others = parser.parse_known_args(argv[:end])
    if "arguments" in args:  # the command runs a script, which gets the rest
        args.arguments = [*others, *argv[end + 1 :]]
    else:
        args = parser.parse_args(argv)
    try:
        return int(args.run(args))
    except (ValueError, OSError) as error:
        print(f"msot {args.command}: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
