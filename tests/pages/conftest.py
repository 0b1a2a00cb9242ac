import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support import write_tree


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        pytest.skip("no Chromium on PATH")
    # Playwright runs an event loop in this thread, so it must not outlive these tests.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens the first of some pages, and fails the test if one logs an error or fetches anything."""
    problems, contexts = [], []

    def open_pages(pages, **options):
        write_tree(tmp_path, pages)
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
        page.goto((tmp_path / next(iter(pages))).as_uri())
        return page

    yield open_pages
    for context in contexts:
        context.close()
    assert problems == []
