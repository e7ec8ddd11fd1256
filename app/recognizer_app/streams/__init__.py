"""Live outputs. One record is made for each frame, and JSON Lines, OSC and the WebSocket all carry it."""

from recognizer_app.streams.osc import OscStream
from recognizer_app.streams.record import Record, frame_record, to_json
from recognizer_app.streams.websocket import DEFAULT_PORT, WebSocketStream

__all__ = ["DEFAULT_PORT", "OscStream", "Record", "WebSocketStream", "frame_record", "to_json"]
