"""One-shot boots with each boot loader."""
