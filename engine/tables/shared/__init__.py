"""What several tables are built from."""
