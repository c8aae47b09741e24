# For models that have nothing to train.
