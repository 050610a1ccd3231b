"""The sample table: CSV with one sample a row."""
