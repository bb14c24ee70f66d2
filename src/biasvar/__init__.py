"""Why a model errs (bias, variance or noise), and what to do about it."""
