"""Copying results to InfluxDB."""
