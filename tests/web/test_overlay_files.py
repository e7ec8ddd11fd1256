"""What becomes of an overlay on its way into a site: it looks the same, and tells nothing else."""

import io
import json
import re
import struct
import zipfile

import av
import cv2
import numpy as np
import pytest
from PIL import Image, PngImagePlugin

import recognizer
from recognizer import Layer, Target
from recognizer_app.web import export_site
from recognizer_app.web.solids import DECODERS, DRAWN
from tests.chromium import THREE, needs_three
from tests.sources.clips import beeps, heard, write_clip
from tests.staging import FIXTURES, asset
from tests.web import props
from tests.web.props import MAGENTA, bands, clip, description, embedded, film, guide, showing, solid

SECRET = "Erika Mustermann"
GLOSS = "KHR_materials_pbrSpecularGlossiness"

pytestmark = pytest.mark.filterwarnings("ignore:.*jsDelivr")


@pytest.fixture
def exported(tmp_path):
    """Returns an overlay's file in the site, and its entry in site.json."""

    def export(overlay, **keys):
        export_site(showing(Layer(file=overlay, **keys)), tmp_path / "site")
        (entry,) = description(tmp_path / "site")["targets"][0]["layers"]
        return tmp_path / "site" / entry["file"], entry

    return export


def exif():
    tags = Image.Exif()
    tags[0x013B], tags[0x0112] = SECRET, 6
    return tags


def frames_of(path):
    """Return the times and RGB pictures of all that a file holds, be it shown or not."""
    with av.open(path, container_options={"ignore_editlist": "1"}) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def greys(levels, size=(48, 64)):
    return [np.full((*size, 3), level, np.uint8) for level in levels]


def scene_of(path):
    """Return a .glb's description, and the bytes of each of its buffer views."""
    contents = path.read_bytes()
    (length,) = struct.unpack_from("<I", contents, 12)
    scene, binary = json.loads(contents[20 : 20 + length]), contents[28 + length :]
    return scene, [binary[view["byteOffset"] :][: view["byteLength"]] for view in scene["bufferViews"]]


def test_a_still_is_upright_and_transparent_and_has_no_metadata(exported, tmp_path):
    Image.new("RGBA", (40, 20), (200, 9, 9, 100)).save(tmp_path / "a.png", exif=exif())
    path, _ = exported(tmp_path / "a.png")
    with Image.open(path) as image:
        assert image.size == (20, 40)
        np.testing.assert_allclose(np.array(image)[0, 0], (200, 9, 9, 100), atol=3)
    assert SECRET.encode() not in path.read_bytes()


def test_a_pdf_is_transparent_where_nothing_is_printed(exported, tmp_path):
    (tmp_path / "a.pdf").write_bytes(
        b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Length 25>>stream\n1 0 1 rg 0 0 100 100 re f\nendstream endobj\ntrailer<</Root 1 0 R>>"
    )
    with Image.open(exported(tmp_path / "a.pdf")[0]) as image:
        row = np.array(image)[100]
    np.testing.assert_allclose([*row[100], row[-100, 3]], [*MAGENTA, 255, 0], atol=3)


def test_a_film_keeps_its_sound(exported, tmp_path):
    with av.open(exported(film(tmp_path / "old.mov", "mpeg4"))[0]) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"]
        assert np.abs(np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)])).mean() > 0.1


@pytest.mark.parametrize(("frames", "fps", "sound_s"), [(1, 25, 5), (10, 10, 13), (2, 1, 2.7)])
def test_a_films_last_frame_waits_for_its_sound(exported, tmp_path, frames, fps, sound_s):
    sound = "aac", beeps(sound_s, [sound_s - 0.2])
    path, _ = exported(write_clip(tmp_path / "a.mp4", greys(range(100, 100 + frames)), fps=fps, sound=sound))

    starts, end_s = heard(path)
    np.testing.assert_allclose([*starts, end_s], [sound_s - 0.2, sound_s], atol=0.05)
    assert frames_of(path)[-1][0] == pytest.approx(sound_s - 1 / fps, abs=0.05)


def test_a_film_holds_neither_its_place_nor_its_author_nor_what_was_trimmed_off(exported, tmp_path):
    tags = {"location": "+48.8584+002.2945/", "artist": SECRET, "handler_name": SECRET}
    source = clip(tmp_path / "a.mp4", greys([250] * 9 + [50] * 6), first=-9, tags=tags)
    assert (len(frames_of(source)), b"loci" in source.read_bytes()) == (15, True)
    path, entry = exported(source)
    np.testing.assert_allclose([picture.mean() for _, picture in frames_of(path)], [50] * 6, atol=3)
    assert not re.search(b"loci|48.8584|" + SECRET.encode(), path.read_bytes())
    assert "alpha" not in entry


@pytest.mark.parametrize(("fps", "step"), [(24, 1), (30, 1), (50, 2), (60, 2), (120, 4)])
def test_a_film_has_no_more_frames_than_the_page_draws(exported, tmp_path, fps, step):
    frames = frames_of(exported(clip(tmp_path / "a.mkv", greys(range(0, 240, 10)), fps=fps))[0])
    np.testing.assert_allclose([time for time, _ in frames], np.arange(0, 24, step) / fps, atol=0.002)
    np.testing.assert_allclose([picture.mean() for _, picture in frames], range(0, 240, 10 * step), atol=4)


def test_a_large_film_is_reduced_and_states_its_colours(exported, tmp_path):
    with av.open(exported(clip(tmp_path / "a.mp4", greys([99], (1440, 2560))))[0]) as container:
        frame = next(container.decode(video=0))
    assert (frame.width, frame.height, frame.format.name, frame.colorspace) == (1280, 720, "yuv420p", 1)


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [("a.mov", "prores_ks", "yuva444p10le"), ("a.mov", "qtrle", "argb"), ("a.webm", "libvpx-vp9", "yuva420p")],
)
def test_a_films_alpha_is_stacked_even_if_it_starts_opaque(exported, tmp_path, name, codec, pix_fmt):
    path, entry = exported(clip(tmp_path / name, [bands() | 255, bands()], codec, pix_fmt))
    (_, first), (_, second) = frames_of(path)
    assert (entry["alpha"], second.shape, first.min() > 250) == ("stacked", (480, 360, 3), True)
    wanted = [MAGENTA, (128, 0, 128), (0, 0, 0), (255,) * 3, (128,) * 3, (0,) * 3]
    np.testing.assert_allclose(second[40::80, 180], wanted, atol=5)


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.png"])
def test_an_animation_keeps_its_transparency_and_its_pace_and_has_no_metadata(exported, tmp_path, name):
    first, second = Image.fromarray(bands()), Image.fromarray(bands((0, 0, 255)))
    notes = {"comment": SECRET, "xmp": SECRET.encode()}
    first.save(tmp_path / name, save_all=True, append_images=[second], duration=[200, 1500], **notes)
    path, entry = exported(tmp_path / name)
    (_, early), (time, late), *_ = frames_of(path)
    with av.open(path) as container:
        assert (entry["alpha"], time, container.duration) == ("stacked", 0.2, pytest.approx(1.7e6, abs=2e3))
    np.testing.assert_allclose([early[40, 9], late[40, 9], late[440, 9]], [MAGENTA, (0, 0, 255), (0, 0, 0)], atol=6)
    assert SECRET.encode() not in path.read_bytes()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_a_solid_holds_only_what_is_drawn_and_its_copyright(exported, tmp_path, kind):
    texture, notes = Image.fromarray(asset("coffee")[:64, :64]), PngImagePlugin.PngInfo()
    notes.add_text("Author", SECRET)
    texture.save(stored := io.BytesIO(), kind, exif=exif(), xmp=SECRET.encode(), comment=SECRET, pnginfo=notes)
    source = solid(
        tmp_path / "a.glb",
        asset={"version": "2.0", "generator": SECRET, "copyright": "CC BY 4.0", "extras": {"author": SECRET}},
        extensions={"KHR_xmp_json_ld": {"packets": [{"dc:creator": SECRET}]}},
        extensionsUsed=["KHR_xmp_json_ld"],
        nodes=[{"mesh": 0, "name": SECRET, "extras": [SECRET]}],
        images=[{"uri": embedded(SECRET.encode())}, {"uri": embedded(stored.getvalue()), "name": f"C:/{SECRET}/a"}],
        textures=[{"source": 1}],
    )
    path, _ = exported(source)
    scene, views = scene_of(path)
    assert SECRET.encode() not in path.read_bytes()
    assert b"data:" not in path.read_bytes()
    assert (scene["asset"]["copyright"], scene["extensionsUsed"]) == ("CC BY 4.0", ["KHR_materials_unlit"])
    image = scene["images"][scene["textures"][0]["source"]]
    with Image.open(io.BytesIO(views[image["bufferView"]])) as plain, Image.open(stored) as original:
        assert (plain.format, dict(plain.getexif())) == (kind, {})
        assert cv2.absdiff(np.array(plain), np.array(original)).mean() < 2


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        (GLOSS, {"materials": [{"extensions": {GLOSS: {}}}]}),
        ("KHR_node_visibility", {"nodes": [{"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": False}}}]}),
        ("KHR_texture_basisu", {"extensionsRequired": ["KHR_texture_basisu"]}),
        ("ACME_sparkle", {"extensions": {"ACME_sparkle": {}}}),
    ],
)
def test_an_extension_that_would_be_drawn_wrongly_is_refused_by_name(exported, tmp_path, name, changed):
    with pytest.raises(recognizer.InputError, match=f"a.glb: .*{name}"):
        exported(solid(tmp_path / "a.glb", **changed))


def test_an_extension_with_a_plain_alternative_is_left_out(exported, tmp_path):
    plain = {"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 1, 1]}}
    source = solid(tmp_path / "a.glb", materials=[plain | {"extensions": {GLOSS: {}}}], extensionsUsed=[GLOSS])
    assert scene_of(exported(source)[0])[0]["materials"] == [plain]


@needs_three
def test_the_extensions_that_pass_are_those_of_the_loader_but_for_basis():
    loader = (THREE / "examples" / "jsm" / "loaders" / "GLTFLoader.js").read_text("utf-8")
    known = set(re.findall(r"^\t[A-Z_]+: '((?:KHR|EXT)_\w+)'", loader, re.MULTILINE))
    assert {name for name in known if not re.search("basisu|binary", name)} == DRAWN | DECODERS.keys()


def test_what_an_old_models_mask_leaves_out_is_blank_in_the_site(tmp_path):
    export_site(showing(models=[FIXTURES / "ferns" / "version-2.ferns"]), tmp_path)
    target = json.loads((tmp_path / "site.json").read_text())["targets"][0]
    model = recognizer.load(tmp_path / target["model"])
    with zipfile.ZipFile(tmp_path / target["model"]) as archive:  # Loading would blank it in any case.
        stored = archive.read("picture.bin")
    for file in io.BytesIO(stored), tmp_path / target["hint"]:
        grey = np.array(Image.open(file).convert("L"))
        left_out = cv2.erode(cv2.resize(255 - model.mask, grey.shape[::-1]), np.ones((33, 33), np.uint8)) == 255
        assert np.abs(cv2.Laplacian(grey, cv2.CV_32F))[left_out].max() < 12  # Past the fade at the edge.


def disc():
    """RGB: a magenta disc on a green screen, and the disc's alpha."""
    alpha = cv2.circle(np.zeros((240, 320, 3), np.uint8), (160, 120), 60, (255,) * 3, -1)
    return np.where(alpha, np.uint8(MAGENTA), np.uint8([0, 177, 64])), alpha


@pytest.mark.parametrize("keys", [{"key": "#00b140"}, {"alpha": "stacked"}, {"alpha": "side-by-side"}], ids=str)
def test_every_kind_of_transparency_becomes_the_stacked_one(exported, tmp_path, keys):
    colours, alpha = disc()
    picture = colours if "key" in keys else np.concatenate([colours, alpha], int(keys["alpha"] != "stacked"))
    path, entry = exported(clip(tmp_path / "a.mp4", [picture] * 3), **keys)
    assert entry == {"kind": "video", "file": "overlays/a.mp4", "alpha": "stacked"}
    shown = frames_of(path)[1][1]
    assert shown.shape == (480, 320, 3)
    np.testing.assert_allclose(shown[[120, 20, 360, 260], 160], [MAGENTA, (0,) * 3, (255,) * 3, (0,) * 3], atol=8)


def test_a_keyed_still_gets_alpha(exported, tmp_path):
    Image.fromarray(disc()[0]).save(tmp_path / "a.jpg")
    path, entry = exported(tmp_path / "a.jpg", key="#00b140")
    with Image.open(path) as image:
        pixels = np.array(image)
    assert (entry, pixels[20, 160, 3]) == ({"kind": "picture", "file": "overlays/a.webp"}, 0)
    np.testing.assert_allclose(pixels[120, 160], (*MAGENTA, 255), atol=6)


def test_a_file_is_written_once_at_the_size_of_its_largest_box(tmp_path):
    movie, picture = clip(tmp_path / "a.mp4", greys([99], (720, 1280))), tmp_path / "b.png"
    Image.new("RGB", (3000, 1500)).save(picture)
    (tmp_path / "sub").mkdir()
    files = movie, tmp_path / "sub" / ".." / "a.mp4", picture, picture
    layers = [Layer(file=file, box=(0, 0, side, 0.1)) for file, side in zip(files, (0.1, 1 / 3) * 2, strict=True)]
    export_site(showing(*layers, models=["coffee", "hubble"], logo=picture), site := tmp_path / "site")
    assert sorted(path.name for path in site.glob("overlays/*")) == ["a.mp4", "b.webp"]
    with Image.open(site / description(site)["logo"]) as image:
        assert (image.size, frames_of(site / "overlays" / "a.mp4")[0][1].shape) == ((1024, 512), (360, 640, 3))


def test_a_film_is_audible_where_it_is_not_mute_and_has_no_sound_if_that_is_nowhere(exported, tmp_path):
    movie = film(tmp_path / "a.mp4")
    export_site(showing(Layer(file=movie, mute=True), movie), both := tmp_path / "both")
    layers = description(both)["targets"][0]["layers"]
    assert [(layer["file"], layer.get("audible")) for layer in layers] == [
        ("overlays/a.mp4", each) for each in (None, True)
    ]
    path, entry = exported(movie, mute=True)
    with av.open(path) as container:
        assert ([stream.type for stream in container.streams], "audible" in entry) == (["video"], False)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout"),
    [
        ("a.wav", "pcm_s16le", 8000, "mono"),
        ("a.mp3", "libmp3lame", 44_100, "stereo"),
        ("a.flac", "flac", 96_000, "5.1"),
        ("a.opus", "libopus", 48_000, "mono"),
        ("a.m4a", "aac", 48_000, "stereo"),
    ],
)
def test_a_guide_becomes_aac_without_its_tags(tmp_path, name, codec, rate, layout):
    source = guide(tmp_path / name, codec, rate, layout, tags={"artist": SECRET, "title": SECRET})
    assert SECRET.encode() in source.read_bytes()
    export_site(showing(models=[Target(model="coffee", sound=source)]), site := tmp_path / "site")
    path = site / description(site)["targets"][0]["sound"]
    with av.open(path) as container:
        (stream,) = container.streams
        assert (path.name, stream.codec_context.name, stream.channels) == ("a.m4a", "aac", 1 if layout == "mono" else 2)
        samples, rate = np.hstack([frame.to_ndarray()[0] for frame in container.decode(stream)]), stream.rate
    pitch = np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)
    assert (len(samples) / rate, pitch) == (pytest.approx(1, abs=0.06), pytest.approx(440, abs=2))
    assert SECRET.encode() not in (written := path.read_bytes())
    assert written.index(b"moov") < written.index(b"mdat")


def test_a_logo_is_small_and_has_no_metadata(tmp_path):
    Image.new("RGB", (2000, 1000)).save(tmp_path / "a.jpg", exif=exif())
    export_site(showing(logo=tmp_path / "a.jpg"), site := tmp_path / "site")
    with Image.open(path := site / description(site)["logo"]) as image:
        assert (image.size, SECRET.encode() in path.read_bytes()) == ((256, 512), False)


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("decoder", ["draco", "meshopt"])
def test_what_is_compressed_stays_whole(exported, tmp_path, decoder, declared):
    changed = {} if declared else {"extensionsRequired": []}
    path, entry = exported(props.compressed_solid(tmp_path / "a.glb", decoder, **changed))
    (scene, _), binary = scene_of(path), path.read_bytes().partition(b"BIN\0")[2]
    (name,), (view,) = scene["extensionsRequired"], scene["bufferViews"]
    if decoder == "draco":
        assert scene["meshes"][0]["primitives"][0]["extensions"][name]["bufferView"] == 0
    else:
        assert scene["buffers"][view["buffer"]] == {"byteLength": 72, "extensions": {name: {"fallback": True}}}
        view = view["extensions"][name]
    assert binary[view["byteOffset"] :][: view["byteLength"]] == getattr(props, decoder.upper())
    assert (entry["decoders"], DECODERS[name], b"leftover" in binary) == ([decoder], decoder, False)


@needs_three
def test_a_site_holds_only_the_decoders_that_it_needs(tmp_path):
    def decoders_for(model):
        export_site(showing(model), tmp_path / "site", three_js=THREE)
        return sorted(path.name for path in tmp_path.glob("site/three/**/libs/**/*.*"))

    draco, meshopt = (props.compressed_solid(tmp_path / f"{name}.glb", name) for name in ("draco", "meshopt"))
    assert decoders_for(draco) == ["draco_decoder.wasm", "draco_wasm_wrapper.js"]
    assert decoders_for(meshopt) == ["meshopt_decoder.module.js"]
    assert decoders_for(solid(tmp_path / "plain.glb")) == []


def test_only_the_animation_that_is_asked_for_keeps_its_name(exported, tmp_path):
    source = props.shrinking_solid(tmp_path / "a.glb", [SECRET, "Walk"])
    path, entry = exported(source, animation="Walk")
    assert ([each.get("name") for each in scene_of(path)[0]["animations"]], entry["animation"]) == (
        [None, "Walk"],
        "Walk",
    )
    for name, hint in ("wlak", "did you mean 'Walk'?"), ("Jump", f"it has '{SECRET}', 'Walk'"):
        with pytest.raises(recognizer.InputError) as refusal:
            exported(source, animation=name)
        assert str(refusal.value) == f"animation: a.glb has no animation '{name}'; {hint}"
