"""The study file: schema, migrations and every SQL statement."""
