"""The source of dashboards/json/. After a change, run `python -m dashboards.generator` in the checkout."""
