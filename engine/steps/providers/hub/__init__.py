"""`hf:`, an image model in the format of the transformers library, from the hub or a folder."""
