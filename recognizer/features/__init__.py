"""From a frame to leaf indices: pyramid, views, corners, orientation and tests. Shared by training and detection."""
