"""Student-t against Gaussian errors in a regression, with its Markov chain sampler."""
