"""The commands and the desktop app: thin layers over the library."""
