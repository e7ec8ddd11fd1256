import numpy as np

from recognizer.targets.codes import BITS, FERNS, TESTS, WORDS, answer, codes_of, joined
from recognizer.targets.index import TABLES, index_of, nearest, nearest_of_all

FAR = 40


def flags(words):
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, bitorder="little").astype(bool)


def distances(codes, answers):
    """The (corners, keypoints) numbers of sure answers that differ."""
    return ((flags(answers.T)[:, None] != flags(codes.bits[:, :WORDS])) & flags(codes.bits[:, WORDS:])).sum(axis=2)


def disturbed(codes, share):
    noise = np.random.default_rng(0).random((len(codes.bits), BITS)) < share
    return (codes.bits[:, :WORDS] ^ np.packbits(noise, axis=1, bitorder="little").view(np.uint64)).T.copy()


def test_answers_are_the_leaves_bits_in_a_row():
    leaves = np.random.default_rng(0).integers(0, 1 << TESTS, (FERNS, 9), np.uint16)
    expected = (leaves.T[..., None] >> np.arange(TESTS) & 1).reshape(9, BITS)
    answer(leaves, 0, 9, answers := np.empty((WORDS, 9), np.uint64))
    np.testing.assert_array_equal(flags(answers.T), expected)


def test_the_ferns_take_a_code_for_its_own_keypoint(coffee):
    leaves = flags(codes_of(coffee).bits[:, :WORDS]).reshape(-1, FERNS, TESTS) @ (1 << np.arange(TESTS))
    predicted = coffee.store.predict(np.ascontiguousarray(leaves.T, np.uint16))
    assert np.mean(predicted == np.arange(len(leaves))) > 0.9


def test_trying_all_codes_gives_the_nearest(coffee):
    codes = codes_of(coffee)
    answers = disturbed(codes, 0.3)
    nearest_of_all(
        codes.bits, np.ones(len(codes.bits), bool), answers, 0, found := np.empty((len(codes.bits), 2), np.int32)
    )
    keypoints, apart = found.T
    np.testing.assert_array_equal(keypoints, distances(codes, answers).argmin(axis=1))
    np.testing.assert_array_equal(apart, distances(codes, answers).min(axis=1))


def test_the_index_nearly_always_gives_the_nearest_and_always_true_distances(coffee, astronaut):
    codes = joined([codes_of(coffee), codes_of(astronaut)])
    answers = disturbed(codes, 0.05)
    found, live = np.empty((len(codes.bits), 6), np.int32), np.ones(len(codes.bits), bool)
    nearest(index_of(codes).tables, live, answers, live, 0, FAR, TABLES, found)
    keypoints, apart = np.hsplit(found, 2)
    truth = distances(codes, answers)
    assert np.mean(apart[:, 0] == truth.min(axis=1)) > 0.95
    np.testing.assert_array_equal(apart[apart < FAR], np.take_along_axis(truth, keypoints, 1)[apart < FAR])
    assert (np.diff(apart) >= 0).all()
