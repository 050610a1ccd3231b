"""Vega-Lite charts, drawn here as SVG so that the page shows them without running a script.

Names reach a chart only as data or titles. Fields, scales and expressions see numbers and fixed words.
"""
