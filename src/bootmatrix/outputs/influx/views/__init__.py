"""Points that are there for the dashboards, since InfluxQL can neither join, nor sort, nor word a result.

None has the tag `cpu`, which can change between two pushes of a running sweep:
each later point replaces the earlier one.
"""
