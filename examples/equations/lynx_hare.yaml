# Lotka and Volterra's predator and prey. Counts err by a factor, and not by an amount.
rates:
  hare: alpha * hare - beta * hare * lynx
  lynx: delta * hare * lynx - gamma * lynx
parameters: {alpha: 1, beta: 0.05, gamma: 1, delta: 0.05}
relative: [hare, lynx]
