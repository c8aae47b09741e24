# One LSTM layer that corrects an imperfect physical model (Lei et al. 2020).
defaults: [lstm, _self_]
family: hybrid_lstm
hybrid: true
