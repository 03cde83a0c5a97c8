"""Reading a study back: its cases as frames, the cache, and listings of what it holds."""
