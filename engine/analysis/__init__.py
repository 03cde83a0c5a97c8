"""Statistics as pure functions: data frames in, data frames out."""
