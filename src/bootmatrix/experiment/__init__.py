"""An experiment and its plan, as they are run and stored."""
