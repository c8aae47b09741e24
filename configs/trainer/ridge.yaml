# Least squares with a ridge penalty, in closed form.
_target_: ridge
ridge: ${oc.select:model.tuned.ridge,null} # null: the one of the ladder that forecasts best on validation data
ladder: [1.0e-26, 1.0e-17, 1.0e-12, 1.0e-9, 1.0e-6, 1.0e-4, 1.0e-3, 1.0e-1]
