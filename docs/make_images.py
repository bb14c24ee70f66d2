"""Make the report and plots in docs/images. The screenshot needs Playwright, and chromium on PATH."""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

import biasvar as bv
from biasvar.core.result import Result

FOLDER = Path(__file__).parent / "images"


def save_plot(result: Result, kind: str, path: Path) -> None:
    figure = Figure(figsize=(6, 4.2), layout="constrained")
    result.plot(kind, figure.add_subplot())
    figure.savefig(path, dpi=150)


def save_screenshot(result: Result, chromium: str, path: Path) -> None:
    """The report from its top to the end of its list of steps."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        result.save(report := Path(folder) / "report.html")
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1040, "height": 600}, device_scale_factor=1)
        page.goto(report.as_uri())
        bottom = page.locator(".bv-steps").first.evaluate("steps => steps.getBoundingClientRect().bottom") + 8
        page.screenshot(path=path, full_page=True, clip={"x": 0, "y": 0, "width": 1040, "height": bottom})


def main() -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        sys.exit("No chromium was found on PATH. Install it to take the report's screenshot.")
    FOLDER.mkdir(exist_ok=True)
    sine = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, design="grid")
    study = bv.simulate(bv.Polynomial(), sine, n=12, param_name="degree", param_range=range(1, 12))
    save_plot(study, "terms", FOLDER / "sine.png")
    X, y = bv.datasets.load("spam")
    sizes = np.linspace(0.1, 1, 10)
    curve = bv.learning_curve(bv.model("lda", y), X, y, train_sizes=sizes, scoring="roc_auc", holdout=0.2)
    save_plot(curve, "learning", FOLDER / "learning.png")
    X, y = bv.datasets.load("houses")
    save_screenshot(bv.diagnose(bv.model("tree", y), X, y), chromium, FOLDER / "report.png")


if __name__ == "__main__":
    main()
