"""The checks that make up the proof of a boot. Each takes the evidence and yields remarks."""
