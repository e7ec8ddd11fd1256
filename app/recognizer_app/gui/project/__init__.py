"""The project as a whole: its file, and its own settings."""
