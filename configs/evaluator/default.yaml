# Closed-loop forecasts from starts spread over the held-out part.
_target_: evaluator
starts: 100
horizon: null # in steps. null: usual_horizon, cut to half of the held-out part
usual_horizon: ${oc.select:system.tuned.evaluator.horizon,500}
threshold: ${oc.select:system.tuned.evaluator.threshold,0.4}
normalisation: ${oc.select:system.tuned.evaluator.normalisation,variable} # rms, spread or variable
validation: 0.0
climate: 100.0 # Lyapunov times of free running. 0: none
members: 32 # of the ensemble that is scored. 0: none is calibrated or scored
baselines: [persistence, climatology, ar, physics, hybrid_linear]
