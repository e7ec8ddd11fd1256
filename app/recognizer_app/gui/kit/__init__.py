"""What the pages are built from: widgets, the theme, and the window's side of a service."""
