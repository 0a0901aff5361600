"""How work runs: compilation, interruption, BLAS threads and memory."""
