"""Projects: what is shown on which print."""
