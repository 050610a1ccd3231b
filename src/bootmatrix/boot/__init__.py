"""Taking a host through one test boot and home again."""
