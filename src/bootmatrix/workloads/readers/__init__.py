"""Readers of what benchmark tools print. Workloads and the importers of results share them."""
