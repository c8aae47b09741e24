# Five LSTM layers, from data alone (Lei et al. 2020).
defaults: [lstm, _self_]
layers: 5
