"""A host of the lab, apart from any sweep: its settings, survey, claim, power and way home."""
