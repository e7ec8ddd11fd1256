"""Tracking in a browser: `recognizer.js` and `runtime/` do it, and `index.html` and `page/` show it."""

from recognizer_app.web.folder import InTheWayError
from recognizer_app.web.index import MAX_TARGETS
from recognizer_app.web.phone import served_to_phones
from recognizer_app.web.serving import served
from recognizer_app.web.site import QR_FILES, export_site, is_archive

__all__ = ["MAX_TARGETS", "QR_FILES", "InTheWayError", "export_site", "is_archive", "served", "served_to_phones"]
