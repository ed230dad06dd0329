"""Makes the weights that Simplot runs."""
