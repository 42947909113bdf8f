import pytest

from scripts import report_screenshot


@pytest.fixture(scope="module")
def chromium():
    with report_screenshot.headless_chromium() as browser:
        yield browser


@pytest.fixture
def visit(chromium):
    """Opens a file. The page may log no error, and ask for nothing but itself."""
    page, events, opened = chromium.new_page(viewport={"width": 1366, "height": 768}), [], []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))

    def open_file(path, address=""):
        opened.append(path.as_uri())
        page.goto(opened[-1] + address)
        return page

    yield open_file
    page.close()
    assert set(events) == set(opened)
