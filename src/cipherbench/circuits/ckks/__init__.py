"""Deep circuits on approximate numbers: bootstrapping, and what is built on it."""
