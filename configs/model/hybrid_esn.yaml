# An echo state network that corrects an imperfect physical model (Pathak et al. 2018).
defaults: [esn, _self_]
hybrid: true
label: auto
