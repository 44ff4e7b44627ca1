"""`python -m pixlane check`."""
