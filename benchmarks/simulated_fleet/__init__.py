"""Hosts for the fleet benchmark: an Ansible connection plugin, and the process that plays them."""
