"""Steps in a history of sweeps. docs/concepts/statistics.md gives the method and its error rates."""
