"""Tracking in a browser: `recognizer.js` and `runtime/` do it, and `index.html` and `page/` show it."""

from recognizer_app.web.folder import InTheWayError
from recognizer_app.web.serving import served
from recognizer_app.web.site import export_site

__all__ = ["InTheWayError", "export_site", "served"]
