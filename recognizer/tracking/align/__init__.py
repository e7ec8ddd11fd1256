"""Verifying a hypothesis: patches of the picture are measured in the frame, and the warp is refitted to them."""
