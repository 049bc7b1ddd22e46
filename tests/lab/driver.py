"""Drives the lab in a headless browser, which may reach only the lab.

The browser is Chromium, unless LAB_BROWSER=firefox. The fixtures that use this are in conftest.py.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from playwright.sync_api import expect

BROWSER = os.environ.get("LAB_BROWSER", "chromium")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--disable-gpu",
    "--disable-software-rasterizer",
    # This replaces Playwright's list. The browser's own toolbar costs more CPU than the page.
    "--disable-features=MediaRouter,DialMediaRouteProvider,GlobalMediaControls,Translate,"
    "OptimizationHints,HttpsUpgrades,PaintHolding,SpareRendererForSitePerProcess,"
    "NetworkTimeServiceQuerying,PreconnectToSearch,AimEnabled,LensOverlay,"
    "InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIReloadButton",
    # Whatever features a later version adds, they can reach no host.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]
# Playwright's profile already turns off updates, safe browsing and the checks of connectivity.
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.dns.disablePrefetch": True,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.unified": False,
    # Whatever features a later version adds, they can reach no host.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}
FIREFOX_DOWNLOADS = TemporaryDirectory()
PATIENCE_MS = 280_000  # Only so that a hang ends. The first run compiles the kernels.
# Without its time limit, the lab neither gives up on a busy machine nor ends a run by itself.
LAB = """
import signal
from discrim_learn.cli import main
from discrim_learn.lab import limits
limits.SECONDS = 10**6
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits none.
main()
"""
# Skipped parts are answered within the page, which is cheaper than a route through Playwright.
SKIP_PARTS = """{
  const fetch = window.fetch;
  const isSkipped = (part) => sessionStorage.skipped.split(" ").includes(part);
  window.fetch = async (part, how) => (isSkipped(part) ? Response.json({}) : fetch(part, how));
}"""
# A link replaces the whole state. What else an earlier test did to the page is undone first.
FOLLOW_LINK = """link => new Promise((done) => {
  document.activeElement.blur();
  for (const details of document.querySelectorAll("aside details")) details.open = false;
  for (const box of document.querySelectorAll("html, aside, #source")) box.scrollTo(0, 0);
  history.replaceState(null, "", "#");
  addEventListener("hashchange", () => done(), { once: true });
  location.hash = link;
})"""
ONE_TRIAL = {"example": "design", "design": "1 A+", "learners": 1, "band": "no", "rw.alpha": 1}
USUAL_LOCALE = "en-US"
USUAL_SIZE = (1280, 720)
COSTLY = ("figure", "band", "network", "diagnosis")
expect.set_options(timeout=PATIENCE_MS)


def launch_chromium(playwright):
    # The shell is the same engine without the browser's windows, and takes half the time.
    program = installed("chromium-headless-shell", "chromium")
    return playwright.chromium.launch(executable_path=program, args=QUIET)


def launch_firefox(playwright):
    """The ordinary Firefox, by WebDriver BiDi, and not Playwright's patched build."""
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=installed("firefox-esr", "firefox"),
        downloads_path=FIREFOX_DOWNLOADS.name,
        firefox_user_prefs=QUIET_FIREFOX,
        # Without this, a released Firefox ignores where it is told to get its remote settings.
        env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
    )


def installed(*names):
    """The first of these programs on PATH. Without any, the test is skipped, except in CI."""
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None and not os.environ.get("CI"):
        pytest.skip(f"there is no {names[-1]} on PATH")
    assert program, f"CI must install {names[0]}"
    return program


class Server:
    """`discrim-learn lab` on a port of its own, which no other lab tries by default."""

    def __init__(self, **process_options):
        self.process_options = process_options
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.start()

    def start(self):
        command = [sys.executable, "-c", LAB, "lab", "--no-browser", f"--port={self.port}"]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, **self.process_options
        )
        with self.process.stdout as output:
            self.address = re.search(r"http://\S+", output.readline())[0]


class Window:
    """A page in a browser that has no history, and that may reach nothing outside `address`.

    The lab's costly parts come back empty, but for those among `parts`.
    """

    def __init__(self, browser, address, locale=USUAL_LOCALE, parts=()):
        self.faults = []
        self.context = browser.new_context(viewport=viewport(USUAL_SIZE), locale=locale)
        self.context.set_default_timeout(PATIENCE_MS)
        site = re.escape(address.partition("#")[0])
        self.context.route(re.compile(f"^(?!{site})"), self._block)
        self.context.on("weberror", lambda error: self.faults.append(error.error))
        self.page = self.context.new_page()
        self.page.on("console", self._note_violation)
        self.page.add_init_script(SKIP_PARTS)
        # In Firefox, the blank page that a window starts with may not touch the storage.
        skip = f"if (origin !== 'null') sessionStorage.skipped ??= {skipped(parts)!r}"
        self.page.add_init_script(skip)
        self.page.goto(address)

    def _block(self, route):
        self.faults.append(route.request.url)
        route.abort()

    def _note_violation(self, line):
        if "Security Policy" in line.text:
            self.faults.append(line.text)

    def assert_no_faults(self):
        """A blocked request fails the test, and so does an error in a script."""
        faults = self.faults.copy()
        self.faults.clear()
        assert not faults, faults


def skipped(parts):
    return " ".join(part for part in COSTLY if part not in parts)


def viewport(size):
    width, height = size
    return {"width": width, "height": height}


def ready(page):
    """Wait for the numbers or a problem. The figures may still be on their way."""
    page.locator("#final:not(.stale) td, #problem:visible").first.wait_for()
    return page


def settled(page):
    page.locator("body[aria-busy=false]").wait_for()
    return page


def control(page, name):
    return page.locator(f'[id="control-{name}"]')


def responses(page):
    return page.locator("#tests:not(.stale) td.number")


def weights(page):
    return page.locator("#final:not(.stale) td")


def download(page, label):
    button = page.get_by_role("button", name=label, exact=True).first
    if BROWSER == "firefox":
        button.click()
        return _saved_by_firefox(page)
    with page.expect_download() as pending:
        button.click()
    path = Path("downloads", pending.value.suggested_filename)
    pending.value.save_as(path)
    return path


def _saved_by_firefox(page):
    """Playwright misses this Firefox's downloads, which have no id, so watch their folder."""
    while True:
        match list(Path(FIREFOX_DOWNLOADS.name).iterdir()):
            # Until it is done, there is a .part file, or an empty one that holds its name.
            case [file] if file.suffix != ".part" and file.stat().st_size:
                Path("downloads").mkdir(exist_ok=True)
                return shutil.move(file, Path("downloads", file.name))
        page.wait_for_timeout(20)


def upload(page, name, content):
    control(page, "file").set_input_files({"name": name, "mimeType": "", "buffer": content})


@contextmanager
def slowed(page):
    """The page runs six times slower. Chromium does that by spinning, so keep it short."""
    if BROWSER != "chromium":
        pytest.skip("only Chromium's own protocol can slow a page down")
    devtools = page.context.new_cdp_session(page)
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": 6})
    try:
        yield
    finally:
        devtools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
