"""Results are bounded, and the model knows what to expect of them."""
