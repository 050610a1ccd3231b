"""A night of the lab: sweep, push, report, look for steps, and tell the team."""
