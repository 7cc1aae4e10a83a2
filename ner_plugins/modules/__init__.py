"""Networks and kernels."""
