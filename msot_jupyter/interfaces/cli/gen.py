"""Generate a working model, and with -lan cpp an Ascend C project, from an msOpGen operator definition."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-i", "--input", required=True, metavar="FILE", help="the operator's definition, in msOpGen's JSON")
    add(
        "-c",
        "--compute_unit",
        metavar="UNITS",
        help="such as ai_core-ascend910b1 (the default); commas join several",
    )
    add(
        "-f",
        "--framework",
        default="tf",
        help="tf (the default) and onnx get a plug-in; pytorch, caffe, ms and aclnn none",
    )
    add("-lan", "--language", default="py", help="py (the default) for the design project; cpp adds Ascend C")
    add(
        "-out",
        "--output",
        default=".",
        metavar="FOLDER",
        help="made if it is missing; by default the current one",
    )
    add("-op", "--operator", metavar="NAME", help="which operator of the file; by default all")
    add("-m", "--mode", type=int, default=0, help="0 (the default) for a new project, 1 to add to one")


def run(args: Namespace) -> int:
    from msot_jupyter.opgen import generate  # here, since loading the extension imports this module

    options = {
        name: getattr(args, name) for name in ("compute_unit", "framework", "language", "operator", "mode")
    }
    print(generate(args.input, args.output, **options))
    return 0
