"""A ridge penalty on a polynomial of degree 11: a little bias buys off most of the variance."""

import biasvar as bv


def run(**execution):
    sine = bv.Problem("sin(pi*x)", domain=(-1, 1), noise=0.3, design="grid")
    alphas = [float(f"{digit}e{power}") for power in range(-4, 3) for digit in (1, 2, 5)]
    study = bv.simulate(bv.Polynomial(11), sine, n=12, param_name="alpha", param_range=alphas, **execution)
    return {"ridge": study}


if __name__ == "__main__":
    for name, result in run().items():
        print(result)
        result.save(f"{name}.html")
