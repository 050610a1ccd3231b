"""Reads a mitigation state that someone pasted: sysfs lines, lscpu or Get-SpeculationControlSettings."""
