import zipfile

import pytest

import recognizer
from recognizer import Collection
from recognizer_app.services.shelf import Listed


@pytest.fixture(scope="session")
def partly_damaged(tmp_path_factory):
    """The targets of a collection of three copies of coffee, by name. The model of "bad" has a wrong byte."""
    path, names = tmp_path_factory.mktemp("damaged") / "cups.targets", ("bad", "coffee", "twin")
    Collection([recognizer.load("coffee").with_name(name) for name in names]).save(path)
    with zipfile.ZipFile(path) as archive:
        inside = archive.getinfo("models/0.ferns").header_offset + 5000
    data = bytearray(path.read_bytes())
    data[inside] ^= 0xFF
    path.write_bytes(data)
    return {name: Listed(f"cups {name}", name, None, str(path), name) for name in names}
