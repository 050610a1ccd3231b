"""The experiment file, its model and the plan."""
