"""The cases frame that every analysis takes, and the ways to filter and group it."""
