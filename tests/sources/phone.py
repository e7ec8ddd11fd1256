"""A phone's webcam app, on loopback: JPEGs over HTTP, or H.264 over RTSP, behind a password."""

import base64
import itertools
import socketserver
import struct
import threading
from contextlib import suppress
from fractions import Fraction
from types import SimpleNamespace

import av
import cv2

from tests.sources.clips import ROUNDED

SDP = "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=phone\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"


class Phone(socketserver.ThreadingTCPServer):
    """`mood` is "filming", "silent" (connected, but sending nothing) or "away" (hanging up)."""

    def __init__(self, scheme, image, password="s3cret"):
        super().__init__(("127.0.0.1", 0), _Call)
        self.scheme, self.image, self.mood, self.closing = scheme, image, "filming", threading.Event()
        self.key = "Basic " + base64.b64encode(f"me:{password}".encode()).decode()
        self.shown = f"{scheme}://127.0.0.1:{self.server_address[1]}/video"
        self.address = self.shown.replace("//", f"//me:{password}@")
        threading.Thread(target=self.serve_forever, args=[0.02]).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Call(socketserver.StreamRequestHandler):
    timeout = 20

    def handle(self):
        with suppress(OSError):
            while self.server.mood != "away" and (request := self.rfile.readline().decode().split()):
                lines = iter(lambda: self.rfile.readline().decode().strip(), "")
                self.headers = dict(line.split(": ", 1) for line in lines)
                if self.headers.get("Authorization") != self.server.key:
                    self.reply("401 Unauthorized", 'WWW-Authenticate: Basic realm="phone"', "Content-Length: 0")
                elif request[0] == "GET":
                    return self.send_jpegs()
                elif request[0] == "DESCRIBE":
                    self.reply("200 OK", "Content-Type: application/sdp", f"Content-Length: {len(SDP)}", body=SDP)
                else:
                    self.reply("200 OK", "Session: 1", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1")
                    if request[0] == "PLAY":
                        return self.send_rtp()
        return None

    def reply(self, status, *headers, body=""):
        first = [f"RTSP/1.0 {status}", f"CSeq: {self.headers['CSeq']}"] if "CSeq" in self.headers else []
        self.wfile.write("\r\n".join([*(first or [f"HTTP/1.1 {status}"]), *headers, "", body]).encode())

    def moments(self):
        for index in itertools.count():
            if self.server.closing.wait(1 / 50) or self.server.mood == "away":
                return
            if self.server.mood == "filming":
                yield index

    def send_jpegs(self):
        self.reply("200 OK", "Content-Type: multipart/x-mixed-replace; boundary=frame")
        for _ in self.moments():
            jpeg = cv2.imencode(".jpg", self.server.image)[1].tobytes()
            self.wfile.write(
                b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
            )

    def send_rtp(self):
        packets = []
        sink = SimpleNamespace(write=lambda data: packets.append(bytes(data)))
        with av.open(sink, "w", "rtp", container_options={"packetsize": "1400"}) as rtp:
            stream = rtp.add_stream("libx264", 50, {"tune": "zerolatency", "g": "10", "qp": "4"})
            stream.height, stream.width = self.server.image.shape[:2]
            for index in self.moments():
                frame = av.VideoFrame.from_ndarray(self.server.image, "bgr24")
                frame = frame.reformat(format="yuv420p", interpolation=ROUNDED)
                frame.pts, frame.time_base = index, Fraction(1, 50)
                rtp.mux(stream.encode(frame))
                while packets:
                    packet = packets.pop(0)
                    self.wfile.write(struct.pack(">cBH", b"$", 200 <= packet[1] <= 204, len(packet)) + packet)
