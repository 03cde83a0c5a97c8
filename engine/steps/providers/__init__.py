"""The providers that run on this machine."""
