"""The lab's fixtures. The browser tests share one server, and each file one window."""

from urllib.parse import urlencode

import pytest
from driver import (
    BROWSER,
    FOLLOW_LINK,
    ONE_TRIAL,
    USUAL_SIZE,
    Server,
    Window,
    launch_chromium,
    launch_firefox,
    ready,
    skipped,
    viewport,
)
from playwright.sync_api import sync_playwright

from discrim_learn.lab import figures


@pytest.fixture
def drawn(monkeypatch):
    """The figures that the lab turns into pictures."""
    kept = []
    png = figures.png

    def keep(figure, **options):
        kept.append(figure)
        return png(figure, **options)

    monkeypatch.setattr(figures, "png", keep)
    return kept


@pytest.fixture(scope="session")
def server():
    server = Server()
    yield server
    server.process.kill()
    server.process.wait()


@pytest.fixture(scope="module")
def browser():
    launchers = {"chromium": launch_chromium, "firefox": launch_firefox}
    assert BROWSER in launchers, f"LAB_BROWSER must be {' or '.join(launchers)}"
    with sync_playwright() as playwright:
        yield launchers[BROWSER](playwright)


@pytest.fixture(scope="session")
def address(server):
    return server.address


@pytest.fixture
def visit(browser):
    """Opens an address in a new window. That is slow, so it is for tests that need no history."""
    windows = []

    def open_window(address, **options):
        windows.append(Window(browser, address, **options))
        return windows[-1].page

    yield open_window
    for window in windows:
        window.context.close()
    for window in windows:
        window.assert_no_faults()


@pytest.fixture(scope="module")
def shared_window(browser, address):
    window = Window(browser, f"{address}#{urlencode(ONE_TRIAL)}")
    ready(window.page)
    yield window
    window.context.close()
    window.assert_no_faults()


@pytest.fixture
def lab(shared_window):
    """Follows a link to a state in the window that the tests share, and waits for its numbers."""

    def follow_link(state, size=USUAL_SIZE, parts=()):
        page = shared_window.page
        if page.viewport_size != viewport(size):
            page.set_viewport_size(viewport(size))
        page.evaluate("parts => { sessionStorage.skipped = parts; }", skipped(parts))
        page.evaluate(FOLLOW_LINK, state if isinstance(state, str) else urlencode(state))
        return ready(page)

    yield follow_link
    shared_window.assert_no_faults()
