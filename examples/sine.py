"""Polynomials through 12 noisy points of a sine: E_in only falls with the degree, while E_out turns."""

import biasvar as bv


def run(**execution):
    sine = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, design="grid")
    study = bv.simulate(bv.Polynomial(), sine, n=12, param_name="degree", param_range=range(1, 12), **execution)
    return {"sine": study}


if __name__ == "__main__":
    for name, result in run().items():
        print(result)
        result.save(f"{name}.html")
