"""Comparisons and samples as text, files and InfluxDB points."""
