"""Runs public repositories with no flags, to measure how many of them work."""
