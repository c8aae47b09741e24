# One job at a time on each core of this machine.
defaults: [joblib, _self_]
batch_size: "1"
