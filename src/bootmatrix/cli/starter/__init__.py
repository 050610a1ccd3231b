"""A lab's own folder, as `bootmatrix init` writes it."""
