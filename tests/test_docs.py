"""Every example in the manual runs, and every link in it leads somewhere."""

import re
from pathlib import Path

import pytest

from docs.make_ascendc_coverage import coverage
from docs.make_instruction_reference import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run_in_order(page, cell):
    for example in examples(page):
        assert "Traceback" not in cell(example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "code", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_instruction_reference_is_up_to_date():
    assert (ROOT / "docs" / "instructions.md").read_text() == reference()


def test_the_list_of_ascend_c_calls_is_up_to_date():
    assert (ROOT / "docs" / "ascendc-coverage.md").read_text() == coverage()
