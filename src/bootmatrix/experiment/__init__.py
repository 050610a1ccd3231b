"""Experiment files, and the plan that they give on an inventory."""
