"""The providers that are sent each photo, and all that sending takes."""
