"""Reads an experiment file, and reports all of its mistakes at once."""
