"""Natural splines on 50 random points of a cubic, after figure 7.1 of The Elements of Statistical Learning."""

import biasvar as bv


def run(**execution):
    cubic = bv.Problem("5 - 0.1*x + 0.004*x^2 - 0.00003*x^3", domain=(0, 100), noise=0.5)
    study = bv.simulate(bv.NaturalSpline(), cubic, n=50, param_name="df", param_range=range(1, 31), **execution)
    return {"splines": study.featuring(1, 4, 25)}


if __name__ == "__main__":
    for name, result in run().items():
        print(result)
        result.save(f"{name}.html")
