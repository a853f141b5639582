import pytest

from filedrawer.measures import Measure, Outcome
from filedrawer.numbers import Notation, read_number, read_percent


@pytest.mark.parametrize(
    ("measure", "value", "words"),
    [
        ("HR", 0.8, "HR 0.8: 20% lower risk of death with X than with Y"),
        ("RR", 1, "RR 1: the same risk of death with X as with Y"),
        ("OR", 1.25, "OR 1.25: 25% higher odds of death with X than with Y"),
        ("OR", 2, "OR 2: twice the odds of death with X as with Y"),
        ("MD", -3, "MD -3: pain 3 points lower with X than with Y"),
        ("SMD", 0.2, "SMD 0.2: pain 0.2 standard deviations higher with X than with Y"),
    ],
)
def test_an_effect_is_said_with_its_direction(measure, value, words):
    outcome = Outcome(Measure(measure), "death" if Measure(measure).is_ratio else "pain", "points")
    assert outcome.describe(value, "X", "Y") == words


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("−0,5", -0.5),
        ("0·82", 0.82),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234", 1234),
        ("1E-3", 0.001),
        ("1.234", 1.234),
        (".5", 0.5),
    ],
)
def test_numbers_as_typed(text, value):
    assert read_number(text) == value


@pytest.mark.parametrize("text", ["1,234", "1_000", "nan", "inf", "1e999", "1,2,3", "<0.01", "0x10", "2019-01-02"])
def test_what_is_not_one_number_is_refused(text):
    with pytest.raises(ValueError):
        read_number(text)


def test_other_values_settle_the_decimal_mark():
    assert Notation.of(["0,5"]).read("1,234") == 1.234
    with pytest.raises(ValueError, match="could mean"):
        Notation.of(["0,5"]).read("1.234")


def test_per_cent():
    assert [read_percent(text) for text in ("55", "55%", " 55 % ", "0", "1", "0.55%", "99,5")] == [
        55,
        55,
        55,
        0,
        1,
        0.55,
        99.5,
    ]
    for text in ("0.55", "0,55", "1.0"):
        with pytest.raises(ValueError, match="could mean"):
            read_percent(text)
