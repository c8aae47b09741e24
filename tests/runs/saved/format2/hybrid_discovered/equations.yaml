rates:
  x: v
  v: alpha * x - beta * x**3 - damping * v * 1 + forcing * cos(1.2 * t)
parameters:
  damping: 0.3001109965084907
  alpha: 1.0017147903670724
  beta: 1.0018642677782503
  forcing: 0.49984821630860576
