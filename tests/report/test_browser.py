import shutil
from contextlib import contextmanager

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no chromium was found on PATH")


@pytest.fixture(scope="module")
def opened(page_of):
    """Opens a report, and fails on any console error, dialog or request for something else."""

    @contextmanager
    def open_report(name, width=1100, **options):
        address, trouble = page_of(name).as_uri(), []
        with browser.new_context(viewport={"width": width, "height": 800}, **options) as context:
            page = context.new_page()
            page.on("console", lambda message: trouble.append(message.text))
            page.on("pageerror", trouble.append)
            page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
            page.on("request", lambda sent: sent.url.startswith((address, "data:")) or trouble.append(sent.url))
            page.goto(address)
            yield page
        assert not trouble

    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=CHROMIUM) as browser:
        yield open_report


def figures(page):
    return [page.locator(f".{name} svg").screenshot() for name in ("moving", "stack")]


def readout(page):
    return page.locator(".readout").inner_text()


@pytest.mark.parametrize(("name", "last"), [("sine", "degree = 11"), ("boundary", "n_neighbors = 15")])
def test_the_keyboard_moves_the_fits_and_the_terms_together(opened, name, last):
    with opened(name) as page:
        page.get_by_role("slider").press("Home")
        before = figures(page)
        page.get_by_role("slider").press("End")
        assert all(old != new for old, new in zip(before, figures(page), strict=True))
        assert last in readout(page)
        assert last in page.get_by_role("slider").get_attribute("aria-valuetext")


def test_the_slider_starts_at_the_best_and_follows_the_mouse(opened):
    with opened("sine") as page:
        assert "degree = 3: best" in readout(page)
        page.get_by_role("slider").click(position={"x": 3, "y": 16})
        assert "degree = 1: underfitting" in readout(page)
        assert "0.2144" in readout(page)


def test_without_javascript_the_best_fits_show_and_the_slider_does_not(opened):
    with opened("sine", java_script_enabled=False) as page:
        assert readout(page).count("degree =") == 1
        assert "degree = 3" in readout(page)
        assert not page.locator("input").is_visible()
        assert page.locator(".panels svg:visible").count() == 3


@pytest.mark.parametrize("name", ["sine", "odd", "diagnosis", "comparison", "learning"])
def test_nothing_scrolls_sideways_on_a_phone(opened, name):
    with opened(name, width=375) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_print_hides_the_slider_and_cuts_no_table(opened):
    with opened("sine", width=680) as page:
        page.emulate_media(media="print")
        assert not page.locator("input").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 680


def test_odd_names_stay_literal(opened, odd_names):
    with opened("odd") as page:
        for place in ("h1", ".bv-warning", "table", "pre"):
            assert all(word in page.locator(place).inner_text() for word in odd_names)
        assert {"$x$", "[bold]", "価格"} <= set(page.locator("svg text").all_text_contents())
        assert page.locator("script, i").count() == 0
