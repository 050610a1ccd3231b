"""The Linux command line and its mitigation parameters."""
