"""Random kernels on awkward data, with NumPy as the reference. Nothing here comes from Axle."""
