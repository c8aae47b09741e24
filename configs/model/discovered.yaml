# Finds sparse equations for the measured variables, from noisy data.
defaults: [calibrated, _self_]
_target_: discovered
hybrid: false
degree: null # the highest of a polynomial term. null: chosen by the evidence, up to 5
terms: [] # further ones, as text: ["exp(-x)", "abs(v) * v"]
form: null # flow or map. null: chosen by the evidence
