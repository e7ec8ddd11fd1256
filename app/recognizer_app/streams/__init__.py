"""One record is made for each frame, and JSON Lines, OSC, the WebSocket and the exported files all carry it."""

from recognizer_app.streams.export import Exporter, exported
from recognizer_app.streams.osc import OscStream
from recognizer_app.streams.record import Record, frame_record, to_json
from recognizer_app.streams.websocket import DEFAULT_PORT, WebSocketStream

__all__ = ["DEFAULT_PORT", "Exporter", "OscStream", "Record", "WebSocketStream", "exported", "frame_record", "to_json"]
