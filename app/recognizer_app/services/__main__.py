"""Run the service named by the first argument, as MODULE:CLASS."""

import signal
import sys

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the window's to handle, also during the slow imports.
    from recognizer_app.services.host import host

    host(sys.argv[1])
