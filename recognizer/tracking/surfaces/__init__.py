"""What a target is printed on, and where that lies in a frame. All else in tracking goes through these."""
