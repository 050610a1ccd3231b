"""Workload roles: their descriptions, installation and measurement."""
