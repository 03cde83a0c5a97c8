"""Turn folders, label tables and dataset layouts into labelled photos."""
