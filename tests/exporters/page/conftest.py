import pytest

from support.pages import required_browser, watched_tab


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, this thread can start no other event loop."""
    with required_browser() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page's bytes as a file, at an address within it."""

    def show(page, address=""):
        path = tmp_path / "page.html"
        path.write_bytes(page)
        tab.goto(path.as_uri() + address)
        tab.locator("h1").wait_for(state="attached")
        return tab

    with watched_tab(browser) as tab:
        yield show
