"""The list of targets, beside the Live and Train pages."""
