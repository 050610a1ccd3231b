"""Linux's command line, its mitigation parameters, and the proof that it obeyed them."""
