"""Numba kernels. Each has a torch twin in `modules` or `tagging` for other devices."""
