# Least squares with a ridge penalty, in closed form.
_target_: chaosbench.training.ridge.Ridge
ridge: ${oc.select:settings.ridge,1.0e-14}
