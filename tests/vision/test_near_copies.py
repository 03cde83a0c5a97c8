"""Near-copies are found as comparing all pairs would find them, and different portraits are not."""

import io
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist

from ageaudit.engine.demo.cohort import write_cohort
from ageaudit.engine.vision import near_copies
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.near_copies import MOST_DIFFERING_BITS, look_alike, near_pairs
from ageaudit.engine.vision.perceptual_hash import perceptual_hash


def face_like_bits(count, random):
    """Bits that follow a common pattern and a few shared causes, as those of aligned faces do."""
    causes = random.normal(size=(count, 16)) @ random.normal(size=(16, 256)) / 4
    return causes + random.normal(size=256) * 0.7 + random.normal(size=(count, 256)) > 0


def flipped(bits, counts, random):
    return bits ^ (random.random(bits.shape).argsort(axis=1) < np.reshape(counts, (-1, 1)))


def packed(*bits):
    return [row.tobytes() for row in np.packbits(np.vstack(bits), axis=1)]


def hashes_and_copies(files):
    copies = []
    for file in files:
        copy = io.BytesIO()
        Image.open(file).reduce(2).save(copy, "JPEG", quality=70)
        copies.append(perceptual_hash(Picture(copy.getvalue())))
    return [perceptual_hash(Picture(file.read_bytes())) for file in files], copies


def test_the_pairs_are_those_of_comparing_all():
    random = np.random.default_rng(0)
    originals = face_like_bits(600, random)
    bits = np.vstack([originals, flipped(originals, np.arange(600) % 25, random)])
    distances = np.rint(pdist(bits, "hamming") * 256).astype(int)
    near = distances <= MOST_DIFFERING_BITS
    expected = set(zip(*(side[near] for side in np.triu_indices(1200, 1)), distances[near], strict=True))
    found = near_pairs(packed(bits))
    assert found == sorted(set(found))
    assert set(found) <= expected
    assert len(found) >= 0.995 * len(expected) > 500


def test_empty_hashes_match_nothing_and_keep_their_places():
    assert near_pairs([]) == near_pairs([b"", b""]) == []
    assert near_pairs([b"", bytes(32), b"", bytes(31) + b"\7"]) == [(1, 3, 3)]
    assert not look_alike(b"", b"")


def test_a_small_cluster_gets_every_pair():
    assert near_pairs([bytes(32)] * 16) == [(*pair, 0) for pair in combinations(range(16), 2)]


@pytest.mark.parametrize("flips", [0, 8])
def test_a_video_is_one_cluster_with_few_pairs(flips):
    random = np.random.default_rng(1)
    frames = flipped(face_like_bits(1, random).repeat(3000, axis=0), flips, random)
    first, second, _ = np.array(near_pairs(packed(frames))).T
    assert len(first) < 8 * 3000
    assert connected_components(coo_array((np.ones(len(first)), (first, second)), (3000, 3000)))[0] == 1


def test_few_different_faces_are_ever_compared(monkeypatch):
    compared, count_bits = [], np.bitwise_count
    monkeypatch.setattr(near_copies.np, "bitwise_count", lambda a: compared.append(len(a)) or count_bits(a))
    assert near_pairs(packed(face_like_bits(20_000, np.random.default_rng(2)))) == []
    assert 0 < sum(compared) < 20_000


def test_drawn_people_with_one_outline_are_told_apart_and_their_copies_are_found(tmp_path):
    write_cohort(tmp_path, subjects=40)
    hashes, copies = hashes_and_copies(sorted(tmp_path.glob("*.jpg")))
    assert near_pairs([one[:32] for one in hashes]), "the bits alone confuse some of them"
    assert near_pairs(hashes) == []
    assert not any(look_alike(*pair) for pair in combinations(hashes, 2))
    assert all(map(look_alike, hashes, copies))


@pytest.mark.parametrize("folder", ["london", "fgnet", "fairface", "clap"])
def test_real_photos_match_their_halved_copies_and_nothing_else(data, folder):
    files = sorted(file for file in (data / folder).rglob("*") if file.suffix.lower() == ".jpg")[:68]
    hashes, copies = hashes_and_copies(files)
    assert [pair[:2] for pair in near_pairs(hashes + copies)] == [(place, place + 68) for place in range(68)]
