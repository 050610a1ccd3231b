"""Windows hosts, whose settings are written down, changed for a boot, and put back."""
