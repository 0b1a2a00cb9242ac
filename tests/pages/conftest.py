import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support import write_tree


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        pytest.skip("no Chromium on PATH")
    # Playwright runs an event loop in this thread, so it must not outlive these tests.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def tab(browser):
    """One for all the tests, since opening it costs more than most of them; and what went wrong in it."""
    page, problems = browser.new_context(offline=True).new_page(), []
    page.set_default_timeout(20_000)
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on(
        "request",
        lambda asked: asked.is_navigation_request() or asked.url[:5] == "data:" or problems.append(asked.url),
    )
    return page, problems


@pytest.fixture
def visit(tab, tmp_path):
    """Opens the first of some pages, and fails the test if one logs an error or fetches anything."""
    page, problems = tab
    problems.clear()

    def open_pages(pages, viewport=None, **media):
        write_tree(tmp_path, pages)
        page.set_viewport_size(viewport or {"width": 1280, "height": 720})
        page.emulate_media(**{"media": "screen", "color_scheme": "light", "reduced_motion": "reduce"} | media)
        page.goto((tmp_path / next(iter(pages))).as_uri())
        return page

    yield open_pages
    assert problems == []
