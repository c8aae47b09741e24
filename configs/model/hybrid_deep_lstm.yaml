# Five LSTM layers that correct an imperfect physical model (Lei et al. 2020).
defaults: [hybrid_lstm, _self_]
layers: 5
