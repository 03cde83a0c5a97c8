"""The parts of `Study`, a file for each kind of method."""
