# These equations are code, and cannot be written out.
parameters:
  viscosity: 1.0000157312177904
  instability: 1.0000130498966169
