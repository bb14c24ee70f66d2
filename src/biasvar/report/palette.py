"""One meaning for each colour, in every view. From Okabe and Ito's and Paul Tol's sets for colour-blind readers."""

BIAS = "#E69F00"
"""Also the average fit, whose distance from the truth is the bias."""
VARIANCE = "#0072B2"
"""Also the single fits, whose spread is the variance."""
NOISE = "#A9B0B8"
TRAIN = "#009E73"
TEST = "#882255"
HOLDOUT = "#332288"
INK = "#1F2933"
"""Also the truth."""
MUTED = "#5B6570"
RULE = "#E3E6EA"
TERMS = {"bias": BIAS, "variance": VARIANCE, "noise": NOISE}
STACKED = ("noise", "bias", "variance")
"""The terms from the base of a stack up. Noise is the same for all models, so the others start level."""
CLASSES = ("#CC6677", "#332288", "#117733", "#999933", "#AA4499", "#44AA99")
