"""Reading an experiment file, with all of its mistakes reported at once."""
