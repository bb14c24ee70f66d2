import re
import shutil
from contextlib import contextmanager

import numpy as np
import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no chromium was found on PATH")


@pytest.fixture(scope="module")
def opened(page_of):
    """Opens a report, and fails on any console error, dialog or request for something else."""

    @contextmanager
    def open_report(name, width=1100, height=800, **options):
        address, trouble = page_of(name).as_uri(), []
        with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
            page = context.new_page()
            page.on("console", lambda message: trouble.append(message.text))
            page.on("pageerror", trouble.append)
            page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
            page.on("request", lambda sent: sent.url.startswith((address, "data:")) or trouble.append(sent.url))
            page.goto(address)
            if options.get("java_script_enabled", True) and page.locator("#explorer").count():
                page.wait_for_selector(".explorer.live")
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
        assert "The largest term is bias: 67%. The error is 0.1969 above the best's, mostly from bias." in readout(page)


def heights(page, line):
    """Of each path of that class, in pixels."""
    paths = page.locator(f".moving path.{line}").evaluate_all("paths => paths.map(path => path.getAttribute('d'))")
    return np.array([re.findall(r" (-?[\d.]+)", path) for path in paths], dtype=float)


def test_each_new_sample_adds_its_fit_to_the_pile_and_to_the_average(opened):
    with opened("sine") as page:
        dots = []
        for _ in range(3):
            page.get_by_role("button", name="New sample").click()
            dots.append(page.locator(".moving circle").first.get_attribute("cy"))
        fits = np.vstack([heights(page, "earlier"), heights(page, "latest")])
        assert (len(fits), len(set(dots)), page.locator(".tally").inner_text()) == (3, 3, "3 of 20 fits")
        np.testing.assert_allclose(heights(page, "running")[0], fits.mean(axis=0), atol=0.11)


def test_fits_pile_up_one_by_one_until_all_are_there(opened):
    with opened("sine") as page:
        page.clock.install()
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
        page.get_by_role("button", name="Pile up").click()
        page.clock.run_for(1100)
        assert page.locator(".tally").inner_text() == "4 of 20 fits"
        page.clock.run_for(20_000)
        assert (page.locator(".tally").inner_text(), page.locator(".pile").inner_text()) == ("20 of 20 fits", "Pile up")


def test_every_control_leads_to_its_row_of_the_frame(opened, example):
    frame = example("models").to_frame().query("model == '</script>' and n_neighbors == 1 and n == 12")
    with opened("models") as page:
        page.get_by_label("model", exact=True).select_option(label="</script>")
        for name in ("n_neighbors", "n", "noise"):
            page.get_by_role("slider", name=name, exact=True).press("Home")
        assert f"Test error {frame.e_out.iloc[0]:.5f}" in readout(page)
        assert (page.get_by_role("slider").count(), page.locator(".moving circle").count()) == (3, 12)
        page.get_by_role("slider", name="n_neighbors").press("End")
        assert "</script>, n_neighbors = 99: failed" in readout(page)
        assert page.locator("i").count() == 0


@pytest.mark.parametrize(("width", "height"), [(1280, 620), (390, 664), (360, 560), (740, 340)])
def test_the_controls_and_what_they_move_fit_on_one_screen(opened, width, height):
    with opened("models", width, height) as page:
        parts = [page.locator(name).bounding_box() for name in (".moving", ".control", ".readout")]
        assert max(part["y"] + part["height"] for part in parts) - min(part["y"] for part in parts) <= height
        assert page.locator(".moving div").bounding_box()["height"] >= 150
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("name", ["single", "several_inputs", "shifted"])
def test_every_kind_of_scene_draws_its_fits(opened, name):
    with opened(name) as page:
        assert page.locator(".moving path.earlier").count() >= 4
        assert "NaN" not in page.locator(".explorer").inner_html()


def test_without_javascript_the_best_fits_show_and_the_slider_does_not(opened):
    with opened("sine", java_script_enabled=False) as page:
        assert readout(page).count("degree =") == 1
        assert "degree = 3" in readout(page)
        assert not page.locator("input").is_visible()
        assert page.locator(".panels svg:visible").count() == 3


CUT_CELLS = """[...document.querySelectorAll("td, th")].filter(cell => cell.offsetParent && (
    cell.getBoundingClientRect().right > cell.closest(".bv-scroll").getBoundingClientRect().right + 1
    || cell.scrollWidth > cell.clientWidth + 1)).map(cell => cell.textContent)"""


def assert_nothing_is_cut(page):
    for width in (320, 390, 600, 1366):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(CUT_CELLS) == [], width


@pytest.mark.parametrize("name", ["sine", "odd", "diagnosis", "comparison", "learning"])
def test_no_table_is_cut_and_nothing_scrolls_sideways(opened, name):
    with opened(name) as page:
        assert page.locator("td").count()
        assert_nothing_is_cut(page)


@pytest.mark.slow
def test_no_table_is_cut_on_any_kind_of_page(opened, any_name):
    with opened(any_name) as page:
        assert_nothing_is_cut(page)


def test_a_table_that_becomes_cards_names_each_figure(opened):
    with opened("sine", width=390) as page:
        labels = (
            page.locator("tbody tr")
            .first.locator("td")
            .evaluate_all("cells => cells.map(cell => getComputedStyle(cell, '::before').content)")
        )
    assert all(name in label for name, label in zip(["degree", "E_in", "E_out"], labels, strict=False))


@pytest.mark.parametrize(("width", "height"), [(1366, 650), (390, 664)])
@pytest.mark.parametrize(
    "name", ["diagnosis", *(pytest.param(name, marks=pytest.mark.slow) for name in ("leak", "recall"))]
)
def test_the_first_screen_holds_the_three_answers(opened, name, width, height):
    with opened(name, width, height) as page:
        box, words = page.locator(".verdict").bounding_box(), page.locator(".verdict").inner_text()
    assert box["y"] + box["height"] <= height
    assert re.search(r"(?s)(can be avoided.*Why|Do not rely).*First step.*More rows\?", words)


@pytest.mark.parametrize("name", ["diagnosis", "sine"])
def test_printed_figures_have_lettering_of_seven_points(opened, name):
    with opened(name, width=673) as page:  # A4, less the margins
        page.emulate_media(media="print")
        pixels = page.locator(".figures svg text").evaluate_all(
            "all => all.map(one => parseFloat(getComputedStyle(one).fontSize) * one.ownerSVGElement.getScreenCTM().a)"
        )
        assert page.evaluate(CUT_CELLS) == []
    assert min(pixels) * 72 / 96 >= 7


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
