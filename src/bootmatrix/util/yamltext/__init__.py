"""YAML read as people mean it: every value is text until its key says otherwise, and knows its line."""
