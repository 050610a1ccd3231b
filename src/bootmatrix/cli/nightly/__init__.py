"""The nightly job: sweep, push, report, look for steps, and tell the team."""
