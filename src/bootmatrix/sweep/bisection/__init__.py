"""Running a bisection: of commits or configs on a host, or of a command on the controller."""
