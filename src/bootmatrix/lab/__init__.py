"""A host apart from any sweep: its survey, booting one config with proof, and its way home."""
