"""A case file: a study that holds a triage in place of an audit. It has no labels and no cases."""
