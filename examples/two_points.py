"""A sine from two points, as in Learning From Data: a constant beats a line, though it fits the truth worse."""

import biasvar as bv


def run(**execution):
    sine = bv.Problem("sin(pi*x)", domain=(-1, 1))
    study = bv.simulate(
        bv.Polynomial(), sine, n=2, param_name="degree", param_range=[0, 1], repeats=20_000, **execution
    )
    return {"two-points": study}


if __name__ == "__main__":
    for name, result in run().items():
        print(result)
        result.save(f"{name}.html")
