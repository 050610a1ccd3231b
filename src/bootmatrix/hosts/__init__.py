"""Reaching one host: its inventory settings, its claim, and its power and console from outside."""
