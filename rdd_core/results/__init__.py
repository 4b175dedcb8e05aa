"""Runs: how designs are judged, ranked, compared and kept."""
