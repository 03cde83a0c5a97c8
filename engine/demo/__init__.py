"""A drawn cohort and two small estimators to audit on it."""
