"""Training, rating and printing."""
