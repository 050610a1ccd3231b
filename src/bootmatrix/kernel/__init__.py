"""The Linux kernel as the controller knows it: its command line, its releases and its image."""
