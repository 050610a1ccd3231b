from support.tree_lab import lab

__all__ = ["lab"]
