import pytest

from msot_jupyter.interfaces.magics.common import MagicParser


@pytest.mark.parametrize(
    ("line", "words", "chip"),
    [
        ("run#2 --chip B4", ["run#2"], "B4"),
        ("step #1 --chip B4", ["step", "#1"], "B4"),
        ("C# --chip B#", ["C#"], "B#"),
        ("'a # b' \"#\" --chip B4", ["a # b", "#"], "B4"),
        ("add --chip B4  # it's slow with --chip B1", ["add"], "B4"),
        ("#", [], None),
        (r"C:\runs\#2", [r"C:\runs\#2"], None),
    ],
)
def test_only_a_lone_hash_starts_a_comment(line, words, chip):
    parser = MagicParser("%magic")
    parser.add_argument("words", nargs="*")
    parser.add_argument("--chip")
    assert vars(parser.parse_line(line)) == {"words": words, "chip": chip}
