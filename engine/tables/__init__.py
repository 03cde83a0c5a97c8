"""A file for each table. `registry` lists them, and `shared.table` says how to declare one."""
