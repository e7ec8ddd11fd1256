"""The Design page: what is shown on a print, and where."""
