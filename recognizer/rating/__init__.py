"""How good a target is, and why."""
