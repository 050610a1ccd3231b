"""Measure what CPU mitigations cost, with proof of every boot."""
