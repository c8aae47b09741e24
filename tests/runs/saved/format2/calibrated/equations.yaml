rates:
  x: sigma * (y - x)
  y: x * (r - z) - y
  z: x * y - b * z
parameters:
  sigma: 10.043249499142295
  r: 27.96989128752565
  b: 2.667462945582199
