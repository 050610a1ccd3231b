"""Phoronix Test Suite result files."""
