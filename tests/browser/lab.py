"""A real JupyterLab on loopback, and the steps that a user takes in it."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import nbformat
from playwright.sync_api import sync_playwright

TIMEOUT_MS = 90_000  # generous, since a loaded machine is slow, not wrong
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
# JupyterLab asks for files that may not exist, and its debugger minds a kernel that is shut down.
LABS_OWN_ERRORS: tuple[str, ...] = ("Failed to load resource", "Could not restore the debugger state")
# Its widget manager logs this for a saved output, and for one that a reload missed and we then drew again.
LABS_OWN_ERRORS += ("Error: widget model not found",)
PANEL = "jupyterapp.shell.currentWidget"
CONNECTED = f"window.jupyterapp && {PANEL}?.sessionContext?.session?.kernel?.connectionStatus == 'connected'"
KERNEL_ANSWERS = f"{PANEL}.sessionContext.session.kernel.info.then(() => null)"


class Server(NamedTuple):
    url: str
    token: str
    folder: Path

    def new_notebook(self, cells):
        """Writes a notebook of code cells, and gives its path."""
        path = self.folder / f"n{secrets.token_hex(6)}.ipynb"
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        cells = [nbformat.v4.new_code_cell(cell.strip()) for cell in cells]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
        return path

    def lab_url(self, path):
        return f"{self.url}/lab/workspaces/{path.stem}/tree/{path.name}?token={self.token}"

    def notebook_7_url(self, path):
        return f"{self.url}/notebooks/{path.name}?token={self.token}"


def chromium_path():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=CHROMIUM_FLAGS)


@contextmanager
def browser_and_lab():
    """For a benchmark: a browser, and a server of an empty folder."""
    with TemporaryDirectory() as folder, jupyter_lab(Path(folder)) as server, chromium() as browser:
        yield browser, server


@contextmanager
def jupyter_lab(folder):
    """Serves `folder`, with settings of its own, on a port that the system picks."""
    token = secrets.token_hex(16)
    private = folder / ".jupyter"
    private.mkdir()
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | {name: str(private / name) for name in places}
    notifications = private / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/apputils-extension"
    notifications.mkdir(parents=True)
    (notifications / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        f"--IdentityProvider.token={token}",
        f"--ServerApp.root_dir={folder}",
        "--expose-app-in-browser",
        "--JupyterNotebookApp.expose_app_in_browser=True",  # the same server has Notebook 7's pages
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    log = private / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, env=env, stdout=output, stderr=output, cwd=folder)
    try:
        yield Server(_wait_for_url(process, private / "JUPYTER_RUNTIME_DIR", log), token, folder)
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()


def _wait_for_url(process, runtime, log):
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while process.poll() is None and time.monotonic() < deadline:
        for file in runtime.glob("jpserver-*.json"):
            if (text := file.read_text()).endswith("}"):
                return f"http://127.0.0.1:{json.loads(text)['port']}"
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")


class Tab:
    """A browser tab that remembers its errors. `page` is Playwright's."""

    def __init__(self, browser, width=1280, height=1000, scale=1, **options):
        self.context = browser.new_context(
            viewport={"width": width, "height": height}, device_scale_factor=scale, **options
        )
        self.context.set_default_timeout(TIMEOUT_MS)
        self.page = self.context.new_page()
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        self.page.on("console", self._log)

    def _log(self, message):
        if message.type == "error" and not message.text.startswith(LABS_OWN_ERRORS):
            self.errors.append(message.text)

    def assert_no_errors(self, *expected):
        """Fails on any page error so far that holds none of the `expected` phrases."""
        errors, self.errors = self.errors, []
        unexpected = [error for error in errors if not any(phrase in error for phrase in expected)]
        assert not unexpected, "\n".join(unexpected)

    def screenshot(self, path, selector=None):
        (self.page.locator(selector).first if selector else self.page).screenshot(path=path)

    def close(self):
        self.context.close()


class Notebook(Tab):
    """A new notebook of the given cells, open in JupyterLab with an idle kernel."""

    def __init__(self, browser, server, cells, **window):
        super().__init__(browser, **window)
        self.server = server
        self.path = server.new_notebook(cells)
        self.page.goto(server.lab_url(self.path))
        self._wait_until_open()
        self.page.evaluate("jupyterapp.shell.collapseLeft()")
        self.theme("Light")  # the server remembers the last test's

    def _wait_until_open(self):
        self.page.wait_for_function(CONNECTED)
        self.page.evaluate(KERNEL_ANSWERS)
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def command(self, name, **args):
        self.page.evaluate("([n, a]) => jupyterapp.commands.execute(n, a).then(() => null)", [name, args])

    def cell(self, index):
        """The locator of a cell."""
        return self.page.locator(f'.jp-Notebook .jp-Cell[data-windowed-list-index="{index}"]')

    def select(self, index):
        self.page.evaluate(f"{PANEL}.content.deselectAll(); {PANEL}.content.activeCellIndex = {index}")

    def edit(self, index, source):
        self.page.evaluate(f"s => {PANEL}.model.cells.get({index}).sharedModel.setSource(s)", source.strip())

    def outputs(self, index):
        """A cell's outputs, as a saved notebook would hold them."""
        return self.page.evaluate(f"{PANEL}.model.cells.get({index}).outputs.toJSON()")

    def run(self, index, *, may_fail=False):
        """Runs a cell to its end and gives its locator."""
        self.select(index)
        self.command("notebook:run-cell")
        failures = [output for output in self.outputs(index) if output["output_type"] == "error"]
        assert may_fail or not failures, "\n".join(failures[0]["traceback"])
        return self.cell(index)

    def start_run_all(self):
        """Presses Run All and returns at once."""
        self.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")

    def python(self, code):
        """What `code` prints in the notebook's kernel, outside any cell."""
        reply = self.page.evaluate(
            f"""async code => {{
                const future = {PANEL}.sessionContext.session.kernel.requestExecute({{code, silent: true}});
                let printed = "";
                future.onIOPub = message => {{ printed += message.content.text ?? "" }};
                return {{...(await future.done).content, printed}};
            }}""",
            code,
        )
        assert reply["status"] == "ok", "\n".join(reply.get("traceback", ()))
        return reply["printed"].strip()

    def theme(self, name):
        """Switches to "Light" or "Dark"."""
        applied = f"document.body.dataset.jpThemeName == 'JupyterLab {name}'"
        if not self.page.evaluate(applied):
            self.command("apputils:change-theme", theme=f"JupyterLab {name}")
            self.page.wait_for_function(applied)
            self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def save(self):
        """Saves the notebook and gives its path."""
        self.page.evaluate(f"{PANEL}.context.save()")
        return self.path

    def reload(self):
        """Saves, then reloads the page. The kernel lives on."""
        self.save()
        self.page.reload()
        self._wait_until_open()

    def reopen(self):
        """Opens the saved notebook with a new kernel, as on another day."""
        self.save()
        self._shut_down_kernel()
        self.reload()

    def _shut_down_kernel(self):
        self.page.evaluate(f"{PANEL}.sessionContext.shutdown()")

    def close(self):
        self._shut_down_kernel()
        super().close()
