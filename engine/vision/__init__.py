"""Decode a photo, find its face and measure it."""
