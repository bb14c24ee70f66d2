"""A random forest on house prices: why it errs, and what would help."""

import biasvar as bv


def run(**execution):
    X, y = bv.datasets.load("houses")
    return {"houses": bv.diagnose(bv.model("forest", y), X, y, **execution)}


if __name__ == "__main__":
    for name, result in run().items():
        print(result)
        result.save(f"{name}.html")
