"""A private JupyterLab on loopback, driven through Chromium, for benchmarks and browser tests."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from playwright.sync_api import Browser, Page, sync_playwright

CHROMIUM = shutil.which("chromium")
PATIENCE = 120  # seconds, for anything: the machine may be busy

_PANEL = "window.jupyterapp?.shell.currentWidget"
_WATCH_KERNEL = f"""() => {{
  window.kernelErrors = [];
  {_PANEL}.sessionContext.iopubMessage.connect((_, {{ header, content }}) => {{
    if (header.msg_type === "error") kernelErrors.push(content.traceback.join("\\n"));
    // JupyterLab asks a new kernel for its widgets before it has any, and is told so.
    else if (content.name === "stderr" && !content.text.startsWith("No such comm"))
      kernelErrors.push(content.text);
  }});
}}"""
_EVALUATE = f"""async ([code, expression]) => {{
  const request = {{ code, user_expressions: {{ value: expression }}, store_history: false }};
  const {{ content }} = await {_PANEL}.sessionContext.session.kernel.requestExecute(request).done;
  return content.user_expressions?.value ?? content;
}}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's Chromium, with no window."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


class Lab:
    """One tab of a running JupyterLab."""

    def __init__(self, page: Page, folder: Path) -> None:
        self.page, self.folder = page, folder

    def command(self, name: str, **arguments: Any) -> None:
        """Run one of JupyterLab's commands."""
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def run(self, name: str, cells: list[str]) -> None:
        """Open a new notebook of these cells, and run them all."""
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        self.command("docmanager:open", path=name)
        self.page.wait_for_function(f"{_PANEL}?.sessionContext?.session?.kernel?.status == 'idle'")
        self.page.evaluate(_WATCH_KERNEL)
        self.command("notebook:run-all-cells")

    def restart(self) -> None:
        """Restart the notebook's kernel, and run nothing."""
        self.page.evaluate(f"async () => {{ await {_PANEL}.sessionContext.restartKernel() }}")

    def python(self, expression: str = "None", *, after: str = "") -> Any:
        """The value of `expression` in the notebook's kernel, once the code `after` has run."""
        dumped = f"__import__('json').dumps(({expression}), default=lambda a: a.tolist()).encode()"
        reply = self.page.evaluate(_EVALUATE, [after, f"{dumped}.hex()"])
        if reply["status"] != "ok":
            raise RuntimeError(f"{reply.get('ename')}: {reply.get('evalue')}")
        return json.loads(bytes.fromhex(reply["data"]["text/plain"].strip("'")))

    def kernel_errors(self) -> list[str]:
        """Errors and warnings since the last call, including those of widgets' callbacks."""
        return self.page.evaluate("kernelErrors.splice(0)")


@contextmanager
def jupyterlab(browser: Browser, folder: Path) -> Iterator[Lab]:
    """Serve `folder`, with none of the user's settings and no calls to the internet."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token, home = secrets.token_hex(), folder / ".jupyter"
    places = ("JUPYTER_CONFIG", "JUPYTER_DATA", "JUPYTER_RUNTIME", "JUPYTERLAB_WORKSPACES")
    environment = os.environ | {f"{place}_DIR": str(home / place) for place in places}
    environment |= {"JUPYTER_TOKEN": token, "IPYTHONDIR": str(home / "ipython")}
    environment["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # or a restarted kernel warns on stderr
    environment.pop("MPLBACKEND", None)
    _write_settings(home / "JUPYTER_CONFIG" / "lab" / "user-settings" / "@jupyterlab")
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--log-level=ERROR"),
        *("--ip=127.0.0.1", f"--port={port}", "--port-retries=0", "--expose-app-in-browser"),
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]
    with (
        (folder / "server.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stderr=log) as server,
    ):
        try:
            _wait_for(server, port)
            with browser.new_page(viewport={"width": 1250, "height": 1100}) as page:
                page.set_default_timeout(1000 * PATIENCE)
                page.goto(f"http://127.0.0.1:{port}/lab?token={token}")
                page.wait_for_selector(".jp-Launcher")
                page.evaluate("async () => { await jupyterapp.restored }")
                yield Lab(page, folder)
        finally:
            server.terminate()


def _write_settings(folder: Path) -> None:
    settings = {
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "notebook-extension/tracker": {"windowingMode": "none"},  # keep every cell in the page
    }
    for name, values in settings.items():
        path = folder / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))


def _wait_for(server: subprocess.Popen, port: int) -> None:
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise RuntimeError("JupyterLab did not start: see server.log in its folder.")
