"""The app's work, each part in a process of its own, and with no Qt.

numba holds the GIL while it compiles or loads a kernel, so no thread could keep the window responsive.
"""
