"""The Export dialog, with its service in a real child process."""

import json
import socket
import ssl
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

import numpy as np
import pytest
from cv2 import QRCodeDetector
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QFileDialog

from recognizer import Collection, load
from recognizer.io import write_picture
from recognizer.sources import open_source
from recognizer_app.gui.kit.pictures import from_qimage
from recognizer_app.services.content import BARE


@pytest.fixture
def window(seeded, launch, tmp_path):
    window = launch()
    write_picture(red := tmp_path / "red.png", np.full((40, 60, 3), (0, 0, 255), np.uint8))
    window.targets.edit(window.targets.all[0], name="Café", width_m=0.2, content=BARE.with_overlays([red]))
    window.targets.chosen.emit(window.targets.all[:1])
    window.export.begin.trigger()
    window.export.scope.setCurrentIndex(1)
    window.export.scope.activated.emit(1)
    return window


@pytest.fixture
def export(window, user, until, video):
    def export(kind, path, clip=video):
        dialog = window.export
        dialog.kinds[kind].click()
        user.path = clip
        dialog.choose_clip.click()
        user.path = path
        dialog.confirm.click()
        until(lambda: not dialog.busy)
        return dialog

    return export


def images_of(path):
    with open_source(path) as source:
        return np.array([frame.image for frame in source])


def test_a_collection_and_a_video_are_those_of_the_list_and_of_the_command(export, video, tmp_path):
    collection = Collection.load(export("collection", tmp_path / "all.targets").made.path)
    assert [(model.name, model.width_m) for model in collection] == [("Café", 0.2)]

    dialog = export("video", tmp_path / "app.mp4")
    command = [Path(sys.executable).with_name("recognizer-track"), "all.targets", "--source", video]
    subprocess.run([*command, "--overlay", "red.png", "-o", "command.mp4"], cwd=tmp_path, check=True)
    assert "found in 30 of its 30 frames" in dialog.status.text()
    assert np.array_equal(images_of(tmp_path / "app.mp4"), images_of(tmp_path / "command.mp4"))


def test_the_demo_targets_are_handed_on_only_if_they_are_selected(window, export, drop, until, tmp_path):
    dialog = window.export
    dialog.close()
    window.context.history.clear_layers(window.targets.all)
    dialog.begin.trigger()
    assert (dialog.scope.currentText(), dialog.confirm.isEnabled()) == ("Your own that are switched on (0)", False)
    dialog.close()
    load("hubble").with_name("mine").save(tmp_path / "mine.ferns")
    drop(window, tmp_path / "mine.ferns")
    until(lambda: len(window.targets.tracked()) == 2)
    dialog.begin.trigger()
    (tmp_path / "all.targets").write_text("The save dialog has asked about this file.")

    assert Collection.load(export("collection", tmp_path / "all.targets").made.path).names == ("mine",)


def test_a_file_that_the_save_dialog_did_not_ask_about_is_asked_about(export, user, tmp_path):
    (tmp_path / "all.targets").write_text("notes")
    export("collection", tmp_path / "all")
    assert (len(user.questions), (tmp_path / "all.targets").read_text()) == (1, "notes")


def test_a_page_gets_a_folder_of_its_own_and_is_served(export, until, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)

    dialog = export("page", "")
    dialog.show_result.click()
    until(lambda: opened)

    assert (tmp_path / "web page" / "index.html").is_file()
    with build_opener(ProxyHandler({})).open(f"{opened[0].toString()}site.json") as answer:
        assert [(each["name"], each["layers"][0]["kind"]) for each in json.load(answer)["targets"]] == [
            ("Café", "picture")
        ]


def test_an_export_that_is_cancelled_or_fails_leaves_everything_as_it_was(window, export, video, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (old := folder / "old.mp4").write_bytes(before := video.read_bytes())

    def cancel_once(event):
        if getattr(event, "fraction", 0):
            window.export.worker.happened.disconnect(cancel_once)
            window.export.cancel.click()

    window.export.worker.happened.connect(cancel_once)

    dialog = export("video", old, "demo")  # Long enough to be cancelled half way.
    assert (dialog.status.text(), dialog.isVisible()) == ("Cancelled. Nothing was written.", True)

    assert "would replace the input" in export("video", old, old).status.text()

    (tmp_path / "red.png").unlink()
    assert "red.png" in export("video", old).status.text()
    assert [(path, path.read_bytes()) for path in folder.iterdir()] == [(old, before)]


def test_a_page_is_saved_as_a_zip_with_the_projects_title(window, export, tmp_path):
    window.context.history.edit_project("Title", title="<b>Caf\xe9</b>")
    window.export.packing.setCurrentIndex(1)

    with zipfile.ZipFile(export("page", tmp_path / "site.zip").made.path) as archive:
        assert json.loads(archive.read("site.json"))["title"] == "<b>Caf\xe9</b>"


def test_the_site_is_served_to_phones_only_while_its_dialog_is_open(window, until):
    window.export.close()
    phone, trusting = window.phone, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
    phone.addresses = ["127.0.0.1"]
    phone.begin.trigger()
    until(lambda: phone.url)

    assert phone.notice.isVisible()
    assert QRCodeDetector().detectAndDecode(from_qimage(phone.code.grab().toImage()))[0] == phone.url
    with build_opener(ProxyHandler({}), HTTPSHandler(context=trusting)).open(f"{phone.url}site.json") as answer:
        assert [each["name"] for each in json.load(answer)["targets"]] == ["Caf\xe9"]

    port = urlsplit(phone.url).port

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port))

    phone.close()
    until(is_closed)
