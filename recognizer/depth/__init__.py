"""Body parts in depth frames."""
