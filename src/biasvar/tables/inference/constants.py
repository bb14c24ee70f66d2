"""Every fitted constant. `python benchmarks/fit_constants.py` writes the values; docs/method.md has the formulas."""

# The forecast
SLOPE_WEIGHT = 0.717
"""How much of the test error's latest slope goes on."""
SLOPE_SHRINKAGE = 0.791
"""A slope of this many standard errors counts half."""
TRAINING_SLOPE_WEIGHT = 0.273
"""The same for a training error that falls too, as that of nearest neighbours does."""
GAP_WEIGHT = 0.245
"""The fall that the gap between training and test error promises, for each unit by which the references fall."""
SATURATION_DAMPING = 2.06
"""How fast the fall dies away when the training error is rising to meet the test error."""
CURVATURE_DAMPING = 3.72
"""How fast it dies away when it has already been slowing."""
OFFSET_WEIGHT = 0.437
"""How much of the offset that class weights cause comes to light as a model stops overfitting."""
USUAL_HEADROOM = 0.864
USUAL_REFERENCE_FALL = 0.439
"""These two stand in where a curve comes without references."""
USUAL_TRAINING_RATIO = 0.637
"""This stands in where it comes without training scores."""
FORECAST_SD_OF_CHANGE = 0.176
FORECAST_SD_OF_SLOPE = 0.386
FORECAST_SD_OF_BARE_CURVE = 0.941
"""The forecast's uncertainty: from the size of the change, from the slope's error, and for want of references."""
BARE_CURVE_UPWARD_FACTOR = 0.272
"""Such a curve sometimes falls far more than forecast, but seldom far less."""

# The variance
RIGIDITY_POWER = 6.17
"""The lower rungs' slope goes on in proportion to this power of the training error over the test error."""
SATURATION_WEIGHT = 3.01
"""How fast the variance's share falls when the training error is rising."""
PARTIAL_FIT_WEIGHT = 0.354
"""How fast it falls for a model that neither interpolates nor is rigid."""
VARIANCE_SD = 0.119
VARIANCE_SD_OF_PIECES = 0.843
VARIANCE_SD_OF_CONVERSION = 0.309
"""Its uncertainty: from the step to all the rows, from the draw of the pieces, and under a non-quadratic loss."""

# The noise
SUITED_EXCESS = 0.206
"""What the references' error still has to fall, for each unit that it fell, when one of them suits the truth."""
MISFIT_EXCESS = 2.23
"""How much more it has to fall when the blend rests on flexible models that overfit."""
EXCESS_SD = 0.721
"""The standard deviation of the log of that excess."""

# The error
TRAINING_SET_FACTOR = 1.2
"""Widens a standard error over test rows, which leaves out how the fits vary with their training rows."""
