"""The manual's table of opbase's reserved APIs is complete, and names only what exists."""

import logging
import re
import threading
from pathlib import Path

from msot_jupyter import tiling

TABLE = (Path(__file__).parents[2] / "docs/tiling.md").read_text().partition("## Every reserved API")[2]


def test_every_entry_has_a_row(shared):
    paragraphs = (shared / "manuals/reserved-apis.txt").read_text().strip().split("\n\n")
    entries = {re.match(r"\w+", heading)[0] for heading in paragraphs[1::2]}
    assert {"GetTid", "GetVRegSize"} < entries
    mapped = {
        name for row in re.findall(r"^\| (.*?) \|", TABLE, re.M) for name in re.findall(r"`(\w+)`", row)
    }
    assert entries == mapped


def test_every_python_form_exists():
    owners = {
        "tiling": tiling,
        "context": tiling.TilingContext,
        "strategy": tiling.TilingBaseClass,
        "log": logging.Logger,
        "logging": logging,
        "threading": threading,
    }
    forms = re.findall(rf"`({'|'.join(owners)})\.(\w+)", TABLE)
    assert len(forms) > 50
    assert [form for form in forms if not hasattr(owners[form[0]], form[1])] == []
