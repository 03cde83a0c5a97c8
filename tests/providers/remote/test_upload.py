import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from ageaudit.engine.steps.remote import jpeg
from ageaudit.engine.steps.remote.service import Refused
from ageaudit.engine.steps.remote.upload import prepare
from ageaudit.engine.vision.decode import BadImage, Picture
from tests.support.servers import SERVICES
from tests.support.servers.photos import decoded, encoded, noise

AWS, AZURE = SERVICES["aws"], SERVICES["azure"]
SECRET = b"12 Home Street"
PIXELS = noise(0, 120, 90)


def exif(orientation=1):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    tags[ExifTags.Base.ImageDescription] = SECRET.decode()
    return tags


def limited(**limits):
    return replace(AWS, limits=replace(AWS.limits, **limits))


def assert_bare(data):
    assert SECRET not in data
    image = Image.open(io.BytesIO(data))
    image.load()
    assert not [key for key in image.info if not key.startswith(("jfif", "adobe", "progress"))]


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}, {"keep_rgb": True}], ids=str
)
def test_a_plain_jpeg_loses_all_its_metadata_and_none_of_its_pixels(options):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    photo = encoded(PIXELS, "JPEG", exif=exif(), comment=SECRET, xmp=SECRET, icc_profile=profile, **options)
    preview = encoded(noise(1), "JPEG", comment=SECRET)
    thumbnail = b"\xff\xed" + (len(preview) + 2).to_bytes(2) + preview
    late_comment = b"\xff\xfe" + (len(SECRET) + 2).to_bytes(2) + SECRET
    data = photo[:2] + thumbnail + photo[2:-2] + late_comment + photo[-2:] + preview + SECRET
    upload = prepare(Picture(data), AWS)
    assert upload.encoding == "original"
    assert_bare(upload.data)
    assert len(upload.data) == len(encoded(PIXELS, "JPEG", **options))
    assert np.array_equal(decoded(upload.data), decoded(photo))


def test_a_png_loses_its_metadata_and_none_of_its_pixels():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Location", SECRET.decode())
    upload = prepare(Picture(encoded(PIXELS, pnginfo=notes, exif=exif()) + SECRET), AWS)
    assert_bare(upload.data)
    assert np.array_equal(decoded(upload.data), PIXELS)


def test_a_turned_photo_goes_upright_without_loss_and_leaves_no_pixels_behind():
    data = encoded(PIXELS, "JPEG", exif=exif(orientation=6))
    picture = Picture(data)
    upload = prepare(picture, AWS)
    assert_bare(upload.data)
    assert np.array_equal(decoded(upload.data), np.rot90(decoded(data), -1))
    assert upload.record == {"encoding": "png", "width": 90, "height": 120, "bytes": len(upload.data)}
    assert vars(picture) == vars(Picture(data))


def test_pixels_go_without_loss_whenever_a_png_fits():
    banded = noise(0, 400, 400) // 64 * 64
    tight = limited(max_bytes=len(encoded(banded)))
    assert np.array_equal(decoded(prepare(Picture.from_pixels(banded), tight).data), banded)


@pytest.mark.parametrize(
    ("limits", "encoding"),
    [
        ({"max_bytes": 400_000}, "jpeg 95"),
        ({"max_bytes": 320_000}, "jpeg 90"),
        ({"max_bytes": 100_000}, "scaled down"),
        ({"max_side": 300}, "scaled down"),
    ],
)
def test_past_a_limit_quality_gives_way_before_size_does(limits, encoding):
    service = limited(**limits)
    upload = prepare(Picture.from_pixels(noise(0, 400, 400)), service)
    assert upload.encoding.endswith(encoding)
    assert len(upload.data) <= service.limits.max_bytes
    assert decoded(upload.data).shape[1::-1] == upload.size
    assert max(upload.size) <= service.limits.max_side
    assert_bare(upload.data)


def test_only_a_jpegs_picture_counts_towards_the_limit():
    photo = encoded(PIXELS, "JPEG", quality=100, subsampling="4:4:4")
    assert prepare(Picture(photo + bytes(50_000)), limited(max_bytes=len(photo))).encoding == "original"
    assert len(prepare(Picture(photo), limited(max_bytes=len(photo) - 1)).data) < len(photo)


def test_a_file_under_azures_kilobyte_is_brought_up_to_it():
    data = encoded(np.full((36, 36, 3), 90, np.uint8), "JPEG")
    upload = prepare(Picture(data), AZURE)
    assert len(data) < 1024 <= len(upload.data)
    assert np.array_equal(decoded(upload.data), decoded(data))


def test_a_strip_that_cannot_meet_both_limits_is_refused():
    with pytest.raises(Refused, match="needs 80 a side"):
        prepare(Picture.from_pixels(noise(0, 600, 90)), limited(max_side=300))


def test_a_cut_off_jpeg_is_not_sent():
    with pytest.raises(BadImage, match="cut off"):
        prepare(Picture(encoded(PIXELS, "JPEG")[:-500]), AWS)


def test_every_format_goes_as_the_pixels_that_we_measure(data):
    for path in (data / "formats").iterdir():
        picture = Picture(path.read_bytes())
        upload = prepare(picture, AWS)
        assert_bare(upload.data)
        assert np.array_equal(decoded(upload.data), picture.pixels), path.name


@given(st.lists(st.sampled_from([b"\xff", b"\xda", b"\xe1", b"\xd9", b"\xdb", b"\0", b"\2", b"\5"])))
def test_stripping_ends_on_any_bytes(parts):
    result = jpeg.stripped(jpeg.START + b"".join(parts))
    assert result is None or result.endswith(jpeg.END)
