"""Plotly figures of runs, shared by the pages and the reports."""
