import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer import InputError
from recognizer.geometry.lengths import format_length, parse_length


@pytest.mark.parametrize(
    "text",
    [
        "21cm",
        "210 mm",
        "0.21m",
        "0,21 m",
        ".21m",
        " 21,0\u00a0CM\r\n",
        "21 centimetres",
        "0,210m",
        "\uff12\uff11\u339d",
    ],
)
def test_every_spelling_of_a_length_is_the_same_float(text):
    assert parse_length(text) == 0.21


@pytest.mark.parametrize("text", ["8.5in", "8,5 inches", '8.5"', "8.5\u2033", "8.5 in."])
def test_inches(text):
    assert parse_length(text) == 0.2159


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("21", "no unit.*21cm"),
        ("21px", "unknown unit"),
        ("1,200mm", "ambiguous.*1200 or as 1.2$"),
        ("1.205 mm", "ambiguous.*1205 or as 1.2050$"),
        ("1,200.5mm", "not a length"),
        ("21x30cm", "not a length"),
        ("8 1/2 in", "not a length"),
        ("", "not a length"),
        ("nan m", "not a length"),
        ("0cm", "out of range"),
        ("-3cm", "out of range"),
        ("99999m", "out of range"),
        ("1" * 10_000, "too long"),
    ],
)
def test_what_is_not_one_clear_length_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_length(text)


@pytest.mark.parametrize(
    ("metres", "text"), [(0.21, "21 cm"), (0.0045, "4.5 mm"), (1.189, "1.189 m"), (0.99999, "1 m")]
)
def test_formatting(metres, text):
    assert format_length(metres) == text


@given(st.floats(-3, 4).map(lambda exponent: 10**exponent))
def test_a_formatted_length_reads_back(metres):
    assert parse_length(format_length(metres)) == pytest.approx(metres, rel=5e-3)


@given(st.text() | st.text("0123456789.,-+ emcin\n"))
def test_any_text_is_a_length_in_range_or_one_line_of_error(text):
    try:
        outcome = parse_length(text)
    except InputError as error:
        outcome = str(error)
    assert "\n" not in outcome if isinstance(outcome, str) else 1e-4 <= outcome <= 1e4
