"""The steps that measure a photo, with no provider involved."""
