"""From tokens to the arrays that a network reads, in numpy."""
