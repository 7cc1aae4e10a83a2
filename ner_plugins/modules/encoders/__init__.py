"""Networks that read a token's vector in its sentence."""
