"""The two front ends: headless commands and the Textual app."""
