"""Runs for people to read: the charts and tables that pages share, and offline HTML pages."""
