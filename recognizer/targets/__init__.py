"""Models, their files, and their training."""
