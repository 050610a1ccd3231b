"""The POSIX shell that is sent to hosts, and the reading of what it prints."""
