"""Everything that returns an age for a photo."""
