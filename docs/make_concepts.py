"""Make the pictures of docs/concepts.md, in docs/images."""

from pathlib import Path

from matplotlib.figure import Figure

import biasvar as bv

FOLDER = Path(__file__).parent / "images"
SINE = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, design="grid")


def side_by_side(count: int) -> tuple[Figure, list]:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    return figure, list(figure.subplots(1, count))


def fits(study: bv.Simulation) -> Figure:
    figure, axes = side_by_side(3)
    titles = {1: "Degree 1: high bias", 3: "Degree 3: the best", 10: "Degree 10: high variance"}
    for ax, (degree, title) in zip(axes, titles.items(), strict=True):
        study.plot("fits", ax, value=degree, title=title, legend=degree == 3)
        ax.set_ylim(-2.2, 2.2)
    return figure


def trade_off(study: bv.Simulation) -> Figure:
    figure, (errors, terms) = side_by_side(2)
    study.plot("errors", errors, title="Training and test error")
    study.plot("terms", terms, title="The parts of the test error")
    return figure


def learning_curves() -> Figure:
    figure, axes = side_by_side(2)
    titles = {1: "Degree 1: more rows do not help", 9: "Degree 9: more rows help"}
    sizes = [12, 16, 24, 32, 48, 64, 96, 128, 192]
    for ax, (degree, title) in zip(axes, titles.items(), strict=True):
        bv.simulate(bv.Polynomial(degree), SINE, n=sizes).plot("learning", ax, title=title)
        ax.set_ylim(0, 0.4)
    return figure


def main() -> None:
    study = bv.simulate(bv.Polynomial(), SINE, n=12, param_name="degree", param_range=range(1, 11))
    for name, figure in {"fits": fits(study), "trade-off": trade_off(study), "learning": learning_curves()}.items():
        figure.savefig(FOLDER / f"concept-{name}.png", dpi=130)


if __name__ == "__main__":
    main()
