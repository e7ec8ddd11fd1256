"""The ferns classifier alone."""
