"""Real bugs with their real fixes, rebuilt from published packages, to check verdicts on."""
