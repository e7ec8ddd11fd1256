"""The Live page's service."""
