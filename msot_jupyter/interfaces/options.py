"""The options that say how a model is simulated, for magics and commands alike."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from msot_jupyter.hardware.chips import find_chip
from msot_jupyter.profile import Profile
from msot_jupyter.simulate.settings import CHOICES, split_cache


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument("--chip", help="such as Ascend910B1, in any letter case; or a chip's TOML file")
    parser.add_argument(
        "--timing",
        choices=CHOICES["timing"],
        help="device estimates what msprof op would measure; mskpp gives msKPP's figures",
    )
    parser.add_argument(
        "--sync", choices=CHOICES["sync"], help="with manual, only flags and barriers order the pipes"
    )
    parser.add_argument(
        "--cache",
        metavar="STATE",
        help="what L2 holds at launch: cold, warm, in_model or bypass; or by tensor, as in in_model,w=cold",
    )
    parser.add_argument(
        "--cache-hit",
        type=float,
        metavar="R",
        dest="hit_ratio",
        help="the L2 hit ratio, 0 to 1; overrides --cache",
    )


def add_compiler_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-D",
        action="append",
        default=[],
        dest="define",
        metavar="NAME=VALUE",
        help="define a macro of Ascend C",
    )
    parser.add_argument(
        "-I", action="append", default=[], dest="include", metavar="DIR", help="a folder of headers"
    )


def definitions(args: Namespace) -> dict[str, str]:
    return {
        name: value if equals else "1" for name, equals, value in (one.partition("=") for one in args.define)
    }


def model_options(args: Namespace) -> dict[str, Any]:
    """The options that were given, in the form of `Surroundings.options`."""
    options = {
        name: getattr(args, name)
        for name in ("chip", *CHOICES, "hit_ratio")
        if getattr(args, name) is not None
    }
    split_cache(options.get("cache", "cold"))
    if not 0 <= options.get("hit_ratio", 0) <= 1:
        raise ValueError(f"--cache-hit is a number from 0 to 1, not {args.hit_ratio}")
    return options | ({"chip": find_chip(args.chip)} if "chip" in options else {})


def overruled(options: dict[str, Any], profile: Profile) -> str | None:
    """A warning if the model's own Chip overrides an option."""
    assert profile.run.simulation is not None
    settings = profile.run.simulation.settings
    asked = replace(settings, **options)
    flags = [
        f"--{name}".replace("hit_ratio", "cache-hit")
        for name in options
        if getattr(settings, name) != getattr(asked, name)
    ]
    return f"The model's own Chip overrides {' and '.join(flags)}." if flags else None
