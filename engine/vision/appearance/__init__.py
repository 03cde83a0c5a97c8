"""What a head looks like, and how old, according to one image-text model. See docs/appearance.md.

Only `towers` and `quantised` import PyTorch and transformers, and they are imported on first use.
"""
