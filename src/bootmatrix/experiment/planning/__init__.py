"""From an experiment and an inventory to each host's boots."""
