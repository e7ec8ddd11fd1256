"""From a frame to leaf indices: looks, corners, orientation and tests. Shared by training and detection."""
