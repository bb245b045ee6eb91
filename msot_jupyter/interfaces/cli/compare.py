"""Compare two runs or two applications, and fail on errors or if the second is too much slower."""

import sys
from argparse import ArgumentParser, Namespace
from math import isfinite

from msot_jupyter.application import Application, compare, read_application, read_either

FAILED = 1
_ROUNDING = 1e-12  # a run exactly at the limit passes


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("baseline", metavar="A", help="the baseline: a folder, one of its files, or a zip")
    parser.add_argument("other", metavar="B", help="the run to set against it")
    parser.add_argument(
        "--kernel",
        nargs="+",
        metavar="NAME",
        default=[None],
        help="which of several kernels or launches: one name for both runs, or A's and then B's",
    )
    parser.add_argument(
        "--fail-above",
        type=percentage,
        metavar="PERCENT",
        help="exit with status 1 if B takes more than this much longer than A",
    )


def percentage(text: str) -> float:
    if not isfinite(number := float(text.removesuffix("%"))):
        raise ValueError(text)
    return number


def run(args: Namespace) -> int:
    if len(args.kernel) > 2:
        raise ValueError(f"--kernel takes one name or two, not {len(args.kernel)}")
    baseline, other = read_either(args.baseline, args.kernel[0]), read_either(args.other, args.kernel[-1])
    if isinstance(baseline, Application) or isinstance(other, Application):
        changes = compare(_application(baseline, args.baseline), _application(other, args.other))
        print(changes)
        return 0 if args.fail_above is None else _gate(changes.slowdown, args.fail_above)
    comparison = compare(baseline, other)
    print(comparison)
    if comparison.errors:
        print("msot compare: a run has errors, so its time cannot be trusted", file=sys.stderr)
        return FAILED
    if args.fail_above is None:
        return 0
    for path, profile in ((args.baseline, baseline), (args.other, other)):
        if not profile.duration_us:
            raise ValueError(f"{path} records no time, so --fail-above has nothing to judge")
    if comparison.pair.unlike:
        raise ValueError(f"--fail-above needs two durations of one kind. {comparison.pair.unlike}")
    before, after = comparison.pair.durations_us
    return _gate(after / before - 1, args.fail_above)


def _application(opened: object, path: str) -> Application:
    """An application of one launch first opens as that kernel."""
    return opened if isinstance(opened, Application) else read_application(path)


def _gate(longer: float, percent: float) -> int:
    if longer <= percent / 100 + _ROUNDING:
        return 0
    print(f"msot compare: the time changed by {longer:+.2%}, past {percent:+g}%", file=sys.stderr)
    return FAILED
