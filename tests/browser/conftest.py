import os
import shutil
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect

from tests.browser.firefox import headless_firefox
from tests.browser.lab import TIMEOUT_MS, Notebook, Tab, chromium, chromium_path, jupyter_lab

expect.set_options(timeout=TIMEOUT_MS / 3)


def _require(program, path):
    if path is None:
        if os.environ.get("CI"):
            pytest.fail(f"CI needs {program} on PATH")
        pytest.skip(f"there is no {program} on PATH")
    return path


# Playwright keeps an event loop running, which other tests must not meet: so it ends with this package.
@pytest.fixture(scope="package")
def browser():
    _require("chromium", chromium_path())
    with chromium() as running:
        yield running


@pytest.fixture
def firefox():
    paths = [_require(program, shutil.which(program)) for program in ("firefox", "geckodriver")]
    with headless_firefox(*paths) as running:
        yield running


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with jupyter_lab(tmp_path_factory.mktemp("lab")) as running:
        yield running


def _opener(make):
    """Yields a function that opens tabs, then checks that none had a page error and closes them."""
    with ExitStack() as stack:

        def open_tab(*args, **window):
            tab = stack.enter_context(closing(make(*args, **window)))
            stack.callback(tab.assert_no_errors)
            return tab

        yield open_tab


@pytest.fixture
def open_notebook(browser, server):
    """`open_notebook(cell, cell, ..., width=, height=, scale=)` gives a Notebook."""
    yield from _opener(lambda *cells, **window: Notebook(browser, server, cells, **window))


@pytest.fixture(scope="module")
def open_module_notebook(browser, server):
    """The same, for a notebook that a module's tests share, since opening one takes seconds."""
    yield from _opener(lambda *cells, **window: Notebook(browser, server, cells, **window))


@pytest.fixture(scope="module")
def notebook(open_module_notebook, request):
    """It has run the module's SET_UP, and has two more cells."""
    notebook = open_module_notebook(request.module.SET_UP, "", "", height=1500)
    notebook.run(0)
    return notebook


@pytest.fixture
def show(notebook):
    """`show(source)` runs it in a cell of `notebook`, and gives the live view."""

    def run(source, at=1):
        notebook.edit(at, source)
        return notebook.run(at).locator(".jp-OutputArea-output .msot-live").first

    yield run
    notebook.assert_no_errors()


@pytest.fixture
def open_file(browser):
    """`open_file(path)` gives a Tab that shows an HTML file, with the network off."""

    def show(path, **window):
        tab = Tab(browser, **window)
        tab.context.set_offline(True)
        tab.page.goto(path.as_uri())
        return tab

    yield from _opener(show)
