"""One proven boot, and the rounds of boots that make a sweep."""
