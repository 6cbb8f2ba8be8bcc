"""Runs when a trial's Python starts."""
