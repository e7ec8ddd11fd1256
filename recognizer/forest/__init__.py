"""The online random forest."""
