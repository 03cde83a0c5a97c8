"""Reading a study back: its columns, cached results and listings."""
