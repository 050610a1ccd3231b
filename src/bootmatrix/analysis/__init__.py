"""Statistics: from samples to ratios, intervals and verdicts."""
