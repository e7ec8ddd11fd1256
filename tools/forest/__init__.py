"""The online forest paper's experiments."""
