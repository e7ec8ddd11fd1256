"""The certificate with which this computer serves phones. It signs itself, and can vouch for nothing else."""

import os
import ssl
import tempfile
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from recognizer import OutputError
from recognizer_app.errors import cause_of

_LIFE = timedelta(days=365)  # Apple's systems refuse more than 825 days, and of public authorities more than 398.
_SLACK = timedelta(days=1)  # For a phone whose clock is behind, and so that it does not expire during a run.


def tls_for(addresses: Collection[IPv4Address], file: Path) -> ssl.SSLContext:
    """Return a server's context. `file` keeps the key and the certificate, as a browser warns once of each new one."""
    with suppress(OSError, ValueError, x509.ExtensionNotFound):  # It is missing or damaged.
        if _is_private(file) and _serves(x509.load_pem_x509_certificate(file.read_bytes()), addresses):
            return _context_of(file)
    try:
        _write_privately(file, _new_pem(addresses, datetime.now(UTC)))
        return _context_of(file)
    except OSError as error:
        raise OutputError(f"{file}: cannot keep the certificate: {cause_of(error)}") from error


def _context_of(file: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file, password="")  # Without one, OpenSSL would ask at the terminal for a locked key's.
    return context


def _is_private(file: Path) -> bool:
    """Windows has no such modes. There the user's data folder is closed to others."""
    status = file.stat()
    return os.name != "posix" or (status.st_uid == os.geteuid() and not status.st_mode & 0o077)


def _serves(certificate: x509.Certificate, addresses: Collection[IPv4Address]) -> bool:
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    is_valid = certificate.not_valid_before_utc <= datetime.now(UTC) < certificate.not_valid_after_utc - _SLACK
    return is_valid and set(addresses) <= set(names.get_values_for_type(x509.IPAddress))


def _new_pem(addresses: Collection[IPv4Address], now: datetime) -> bytes:
    """Return a key and its certificate. iOS asks for SHA-2, the addresses as alternative names, and serverAuth."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "recognizer")])
    only_signing = x509.KeyUsage(
        digital_signature=True, content_commitment=False, key_encipherment=False, data_encipherment=False,
        key_agreement=False, key_cert_sign=False, crl_sign=False, encipher_only=False, decipher_only=False,
    )  # fmt: skip
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - _SLACK)
        .not_valid_after(now + _LIFE)
        .add_extension(x509.SubjectAlternativeName(map(x509.IPAddress, addresses)), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(only_signing, critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret + certificate.public_bytes(pem)


def _write_privately(file: Path, data: bytes) -> None:
    """`atomic_output` will not do: its file is open to others for a moment, and then takes the old one's mode."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, scratch = tempfile.mkstemp(dir=file.parent)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(data)
        Path(scratch).replace(file)
    finally:
        Path(scratch).unlink(missing_ok=True)
