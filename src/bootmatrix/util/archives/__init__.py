"""Reading packages and archives on the controller, with no root and no tools of a distribution."""
