"""The manual. This file makes it a package, so that a wheel carries it as recognizer.docs."""
