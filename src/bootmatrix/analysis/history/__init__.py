"""Steps in a history of sweeps. docs/changes.md gives the method and its error rates."""
