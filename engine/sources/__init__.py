"""Keeps a study true to its folders, label tables and imports, and makes its cases from them."""
