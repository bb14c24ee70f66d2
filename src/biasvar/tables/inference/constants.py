"""Every fitted constant. `python benchmarks/fit_constants.py` writes the values; docs/method.md has the formulas."""

# The forecast
SLOPE_WEIGHT = 0.727
"""How much of the test error's latest slope goes on."""
SLOPE_SHRINKAGE = 0.785
"""A slope of this many standard errors counts half."""
TRAINING_SLOPE_WEIGHT = 0.277
"""The same for a training error that falls too, as that of nearest neighbours does."""
GAP_WEIGHT = 0.24
"""The fall that the gap between training and test error promises, for each unit by which the references fall."""
SATURATION_DAMPING = 2.1
"""How fast the fall dies away when the training error is rising to meet the test error."""
CURVATURE_DAMPING = 3.93
"""How fast it dies away when it has already been slowing."""
OFFSET_WEIGHT = 0.439
"""How much of the offset that class weights cause comes to light as a model stops overfitting."""
USUAL_HEADROOM = 0.856
USUAL_REFERENCE_FALL = 0.442
"""These two stand in where a curve comes without references."""
USUAL_TRAINING_RATIO = 0.641
"""This stands in where it comes without training scores."""
FORECAST_SD_OF_CHANGE = 0.184
FORECAST_SD_OF_SLOPE = 0.358
FORECAST_SD_OF_BARE_CURVE = 0.941
"""The forecast's uncertainty: from the size of the change, from the slope's error, and for want of references."""
BARE_CURVE_UPWARD_FACTOR = 0.272
"""Such a curve sometimes falls far more than forecast, but seldom far less."""

# The variance
RIGIDITY_POWER = 5.83
"""The lower rungs' slope goes on in proportion to this power of the training error over the test error."""
SATURATION_WEIGHT = 2.96
"""How fast the variance's share falls when the training error is rising."""
PARTIAL_FIT_WEIGHT = 0.36
"""How fast it falls for a model that neither interpolates nor is rigid."""
VARIANCE_SD = 0.0994
VARIANCE_SD_OF_PIECES = 1.02
VARIANCE_SD_OF_CONVERSION = 0.404
"""Its uncertainty: from the step to all the rows, from the draw of the pieces, and under a non-quadratic loss."""

# The noise
SUITED_EXCESS = 0.257
"""What the references' error still has to fall, for each unit that it fell, when one of them suits the truth."""
MISFIT_EXCESS = 2.15
"""How much more it has to fall when the blend rests on flexible models that overfit."""
EXCESS_SD = 0.721
"""The standard deviation of the log of that excess."""

# The error
TRAINING_SET_FACTOR = 1.2
"""Widens a standard error over test rows, which leaves out how the fits vary with their training rows."""
