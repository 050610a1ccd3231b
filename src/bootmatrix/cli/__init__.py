"""The bootmatrix command. Commands import their work when they run, so that --help is quick."""
