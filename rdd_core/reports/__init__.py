"""Self-contained HTML pages: the report of a run, and the figures of the papers."""
