"""Cox's model: one solver, its design matrix, and the smooth guide that is built on them."""
