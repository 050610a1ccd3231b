"""A host's BIOS version and attributes: a change that no reset undoes, so it is written down first."""
