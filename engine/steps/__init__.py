"""Everything that looks at a face and gives a result to store: measures and providers."""
