"""True learning curves: more rows cannot cure a line's bias, but they cure a polynomial's variance."""

import biasvar as bv


def run(**execution):
    sine = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, design="grid")
    sizes = [12, 16, 24, 32, 48, 64, 96, 128, 192]
    degrees = {"param_name": "degree", "param_range": range(1, 11)}
    return {
        "learning-curve-bias": bv.simulate(bv.Polynomial(1), sine, n=sizes, **execution),
        "learning-curve-variance": bv.simulate(bv.Polynomial(10), sine, n=sizes, **execution),
        "best-degree-by-n": bv.simulate(bv.Polynomial(), sine, n=sizes, **degrees, **execution),
    }


if __name__ == "__main__":
    for name, result in run().items():
        print(result)
        result.save(f"{name}.html")
