"""Serving a site to phones. Every server here listens on loopback."""

import json
import os
import socket
import ssl
import stat
import threading
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection, HTTPSConnection
from ipaddress import IPv4Address
from urllib.parse import urlsplit

import cv2
import ifaddr
import numpy as np
import pytest
from cryptography import x509
from cryptography.x509.oid import ExtendedKeyUsageOID

from recognizer import InputError, OutputError, Project, Target
from recognizer_app.web import certificate, export_site, phone
from recognizer_app.web.network import local_addresses
from recognizer_app.web.phone import STEPS, Invitation, qr_png, served_to_phones
from recognizer_app.web.record import RECORD_NAME, Record
from recognizer_app.web.serving import served
from tests.chromium import new_tab
from tests.staging import stage
from tools.web.chromium import wait_until

HERE = "127.0.0.1"
FILM = np.random.default_rng(0).bytes(200_000)
only_posix = pytest.mark.skipif(os.name != "posix", reason="needs modes and links")


@pytest.fixture(autouse=True)
def pem(tmp_path, monkeypatch):
    """Where the key is kept. The computer's own adapters are hidden."""
    monkeypatch.setenv("RECOGNIZER_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(ifaddr, "get_adapters", list)
    return tmp_path / "home" / "phone" / "certificate.pem"


@pytest.fixture
def site(tmp_path):
    files = {"index.html": b"<p>", "site.json": b"{}", "overlays/film.mp4": FILM}
    (tmp_path / "site" / "overlays").mkdir(parents=True)
    for name, data in files.items():
        (tmp_path / "site" / name).write_bytes(data)
    Record(dict.fromkeys(files)).write(tmp_path / "site")
    return tmp_path / "site"


@pytest.fixture
def get(site, pem):
    """Asks for a name in the site, or for a path from the root, and trusts nothing but the certificate."""

    def ask(name, method="GET", **headers):
        with closing(connect(invitation.url, pem)) as connection:
            connection.request(method, name if name.startswith("/") else ask.root + name, headers=headers)
            response = connection.getresponse()
            response.body = response.read()
            return response

    with served_to_phones(site, addresses=[HERE]) as invitation:
        ask.root, ask.port = urlsplit(invitation.url).path, urlsplit(invitation.url).port
        yield ask


def connect(url, pem):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(pem)
    return HTTPSConnection(urlsplit(url).netloc, context=context, timeout=20)


def test_the_site_is_under_a_secret_path_that_is_new_each_time_and_is_not_passed_on(get, site):
    page = get("?matte=always")
    assert (page.status, page.body, page.headers["Content-Type"]) == (200, b"<p>", "text/html")
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert len(get.root) >= 24
    for path in "/", "/index.html", get.root[:-2] + "/", get.root.swapcase(), "/x" + get.root:
        refusal = get(path)
        assert (refusal.status, refusal.body, refusal.headers["Location"]) == (404, b"", None)
    assert get("", Host="other.test").status == 403
    with served_to_phones(site, addresses=[HERE]) as second:
        assert urlsplit(second.url).path != get.root


def test_only_the_sites_own_files_are_served(get, site):
    for name in "notes.txt", "overlays/original.mov", "../beside.txt":
        (site / name).write_text("mine")
    names = [RECORD_NAME, "notes.txt", "overlays/original.mov", "overlays", "overlays/", "../beside.txt"]
    names += ["%2e%2e/beside.txt", "..%5cbeside.txt", "index.html%00", "%ff", "x" * 5000]
    assert [get(name).status for name in names] == [404] * len(names)
    assert get("index.html", "PUT").status == 501


@only_posix
@pytest.mark.parametrize("name", ["overlays", "overlays/film.mp4"])
def test_no_link_is_followed(get, site, tmp_path, name):
    assert get("overlays/film.mp4").status == 200
    (site / name).rename(tmp_path / "moved")
    (site / name).symlink_to(tmp_path / "moved")
    assert get("overlays/film.mp4").status == 404


def test_what_the_site_needs_is_served_though_the_record_lacks_it(get, site):
    for name in "recognizer.js", "own.ferns":
        (site / name).write_text("mine")
    assert [get(name).status for name in ("recognizer.js", "own.ferns")] == [200, 404]
    (site / "new.json").write_text(json.dumps({"logo": RECORD_NAME, "targets": [{"model": "own.ferns"}]}))
    (site / "new.json").replace(site / "site.json")
    assert [get(name).status for name in ("own.ferns", RECORD_NAME)] == [200, 404]


@pytest.mark.parametrize(
    ("wanted", "first", "last"),
    [("0-1", 0, 1), ("70000-", 70_000, 199_999), ("5-999999", 5, 199_999), ("-10", 199_990, 199_999)],
)
def test_a_film_comes_in_parts(get, wanted, first, last):
    part = get("overlays/film.mp4", Range=f"bytes={wanted}")
    assert (part.status, part.headers["Content-Range"]) == (206, f"bytes {first}-{last}/200000")
    assert (part.headers["Content-Type"], part.body) == ("video/mp4", FILM[first : last + 1])


def test_other_requests_for_a_film(get):
    assert get("overlays/film.mp4", Range="bytes=200000-").status == 416
    assert get("overlays/film.mp4", Range="bytes=0-1,5-6").body == FILM
    assert get("overlays/film.mp4", "HEAD").headers["Content-Length"] == "200000"


def test_a_stalled_or_failed_handshake_holds_nobody_up_and_prints_nothing(get, capfd):
    with socket.create_connection((HERE, get.port)), socket.create_connection((HERE, get.port)) as halfway:
        halfway.sendall(b"\x16\x03\x01")
        with closing(HTTPConnection(HERE, get.port, timeout=20)) as plain:
            plain.request("GET", get.root)
            with pytest.raises(ConnectionError):
                plain.getresponse()
        assert get("").status == 200
    assert capfd.readouterr() == ("", "")


def test_stopping_ends_every_connection_and_thread(site, pem):
    (site / "overlays/film.mp4").write_bytes(bytes(40_000_000))  # More than the sockets' buffers hold.
    before = set(threading.enumerate())
    with served_to_phones(site, addresses=[HERE]) as invitation:
        address = urlsplit(invitation.url)
        stalled = socket.create_connection((HERE, address.port), timeout=20)
        idle, busy = connect(invitation.url, pem), connect(invitation.url, pem)
        idle.request("GET", address.path)
        idle.getresponse().read()
        busy.request("GET", address.path + "overlays/film.mp4")
        film = busy.getresponse()
    with stalled, closing(idle), closing(busy):
        assert (stalled.recv(1), idle.sock.recv(1)) == (b"", b"")
        with suppress(OSError):
            while film.read(1 << 20):
                pass
        assert film.length > 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((HERE, address.port))
    wait_until(lambda: set(threading.enumerate()) <= before, "the threads to end")


def test_on_loopback_a_folder_is_served_whole_and_its_pages_get_their_slash(site):
    (site / "overlays/index.html").write_text("mine")
    with served(site) as address, closing(HTTPConnection(urlsplit(address).netloc)) as connection:
        answers = []
        for path in "/overlays?a=1", "/overlays/", "//overlays/../index.html":
            connection.request("GET", path)
            response = connection.getresponse()
            answers.append((response.status, response.headers["Location"], response.read()))
    assert answers == [(302, "/overlays/?a=1", b""), (200, None, b"mine"), (404, None, b"")]


def test_the_certificate_is_no_authority_and_meets_the_rules_of_ios(pem):
    addresses = [IPv4Address("192.168.1.20"), IPv4Address("10.0.0.7")]
    certificate.tls_for(addresses, pem)
    made = x509.load_pem_x509_certificate(pem.read_bytes())
    values = {type(extension.value): extension.value for extension in made.extensions}
    assert not values[x509.BasicConstraints].ca
    assert not values[x509.KeyUsage].key_cert_sign
    assert list(values[x509.ExtendedKeyUsage]) == [ExtendedKeyUsageOID.SERVER_AUTH]
    assert values[x509.SubjectAlternativeName].get_values_for_type(x509.IPAddress) == addresses
    assert (made.signature_hash_algorithm.name, made.public_key().curve.name) == ("sha256", "secp256r1")
    assert made.not_valid_after_utc - made.not_valid_before_utc < timedelta(days=398)


def test_the_certificate_is_kept_until_it_no_longer_serves(pem):
    home, work = IPv4Address("192.168.1.20"), IPv4Address("10.0.0.7")

    def is_renewed(*addresses):
        before = pem.read_bytes()
        certificate.tls_for(addresses, pem)
        return pem.read_bytes() != before

    certificate.tls_for([home], pem)
    assert [is_renewed(home), is_renewed(home, work), is_renewed(work, home), is_renewed(work)] == [0, 1, 0, 0]
    whole, now = pem.read_bytes(), datetime.now(UTC)
    dated = [certificate._new_pem([home], now + timedelta(days)) for days in (-365, 30)]
    for spoilt in *dated, b"", whole[:-200], whole[whole.index(b"-----BEGIN CERT") :]:
        pem.write_bytes(spoilt)
        assert [is_renewed(home), is_renewed(home)] == [True, False]


@only_posix
def test_nobody_else_can_ever_read_the_key(pem, monkeypatch):
    modes, fdopen = [], os.fdopen
    monkeypatch.setattr(os, "fdopen", lambda file, *more: modes.append(os.fstat(file).st_mode) or fdopen(file, *more))
    umask = os.umask(0)
    try:
        certificate.tls_for([IPv4Address(HERE)], pem)
        first = pem.read_bytes()
        pem.chmod(0o644)
        certificate.tls_for([IPv4Address(HERE)], pem)
    finally:
        os.umask(umask)
    assert pem.read_bytes() != first
    assert [stat.S_IMODE(mode) for mode in (*modes, pem.stat().st_mode)] == [0o600] * 3
    assert (stat.S_IMODE(pem.parent.stat().st_mode), list(pem.parent.iterdir())) == (0o700, [pem])


@pytest.mark.parametrize(
    ("adapters", "expected"),
    [
        (
            {"lo": HERE, "docker0": "172.17.0.1", "br-0123456789ab": "192.168.16.1", "tun0": "192.168.0.2"}
            | {"eth0": "203.0.113.9", "eth1": "169.254.3.4", "eth2": "192.168.5.5", "wlp3s0": "10.1.2.3"},
            ["10.1.2.3", "192.168.5.5", "192.168.0.2"],
        ),
        (
            {"utun3": "100.64.0.5", "bridge100": "192.168.2.1", "vmnet8": "192.168.9.1", "en0": "172.20.10.2"},
            ["172.20.10.2", "192.168.2.1"],
        ),
        (
            {"Microsoft Wi-Fi Direct Virtual Adapter": "192.168.137.1", "Hyper-V Virtual Ethernet": "172.29.0.1"}
            | {"Intel(R) Wi-Fi 6 AX201 160MHz": "192.168.178.30", "Realtek PCIe GbE": ("fe80::1", 0, 3)},
            ["192.168.178.30", "192.168.137.1", "172.29.0.1"],
        ),
    ],
    ids=["Linux", "macOS", "Windows"],
)
def test_the_wifi_comes_first_and_public_addresses_never(monkeypatch, adapters, expected):
    listed = [ifaddr.Adapter(name, name, [ifaddr.IP(ip, 24, name)]) for name, ip in adapters.items()]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: listed)
    assert local_addresses() == expected


@pytest.mark.parametrize("address", ["0.0.0.0", "203.0.113.9", "169.254.3.4", "::", "", "laptop"])
def test_only_private_addresses_are_listened_on(site, monkeypatch, address):
    monkeypatch.setattr(phone, "Server", None)  # So that nothing could listen if this failed.
    with pytest.raises(InputError, match="not a private"), served_to_phones(site, addresses=[HERE, address]):
        pass


def test_what_prevents_serving_is_one_line(site, pem):
    with pytest.raises(InputError, match="no private network"), served_to_phones(site):
        pass
    with socket.create_server((HERE, 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port}"), served_to_phones(site, port, [HERE]):
            pass
    pem.unlink()
    pem.mkdir()
    with pytest.raises(OutputError, match="cannot keep the certificate"), served_to_phones(site, addresses=[HERE]):
        pass


def test_both_codes_hold_the_best_address():
    urls = "https://192.168.1.20:8443/0123456789abcdefghij-_/", "https://10.0.0.7:8443/0123456789abcdefghij-_/"
    text = Invitation(urls).for_terminal(colour=False)
    rows = text.partition("\nhttps")[0].splitlines()
    lit = [[mark in half for mark in row] for row in rows for half in ("█▀", "█▄")]
    drawn = np.kron(np.array(lit, np.uint8) * 255, np.ones((6, 6), np.uint8))
    for picture in drawn, cv2.imdecode(np.frombuffer(qr_png(urls[0]), np.uint8), cv2.IMREAD_GRAYSCALE):
        assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == urls[0]
    assert all(line in text for line in (*urls, *STEPS))
    assert f"\x1b[97;40m{rows[3]}\x1b[0m" in Invitation(urls).for_terminal(colour=True)


def test_chromium_warns_and_then_an_exported_page_finds_its_target(tmp_path):
    frame, clip = stage("coffee", tilt=20, width_px=340).frame, tmp_path / "clip.y4m"
    header = b"YUV4MPEG2 W640 H480 F10:1 Ip A1:1 C420jpeg\nFRAME\n"
    clip.write_bytes(header + cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420).tobytes())
    flags = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
    with (
        served_to_phones(tmp_path / "site", addresses=[HERE]) as invitation,
        new_tab(*flags, f"--use-file-for-fake-video-capture={clip}") as tab,
    ):
        export_site(Project(targets=[Target(model="coffee")]), tmp_path / "site")
        tab.resize(390, 844, mobile=True)
        assert tab.call("Page.navigate", url=invitation.url)["errorText"] == "net::ERR_CERT_AUTHORITY_INVALID"
        for button in "details-button", "proceed-link", "start":  # "Advanced", "Proceed", and the page's own.
            element = f"document.getElementById('{button}')"
            shown = f"document.readyState === 'complete' && {element}?.checkVisibility()"
            wait_until(lambda shown=shown: tab.evaluate(shown), button)
            tab.call("Runtime.evaluate", expression=f"{element}.click()", userGesture=True)
        wait_until(lambda: tab.evaluate("document.body.dataset.state") == "tracking", "the target")
        cv2.imwrite(str(tmp_path / "screenshot.png"), tab.screenshot())
        assert not tab.exceptions
