"""The steps of a sweep, in the order that the playbook calls them."""
