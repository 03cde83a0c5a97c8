"""The audit itself: no terminal code and no SQL."""
