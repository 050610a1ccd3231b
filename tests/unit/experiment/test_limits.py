import pytest


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("8h", 480),
        ("8 H", 480),
        ("1h30m", 90),
        ("1 hour 30 minutes", 90),
        ("7,5h", 450),
        (".5d", 720),
        ("90s", 1.5),
    ],
)
def test_a_budget(lab, text, minutes):
    assert lab.load(f"budget: {text}").limits.budget_seconds == 60 * minutes


@pytest.mark.parametrize(
    ("text", "fraction"), [("1%", 0.01), ("0,5 %", 0.005), ("±2%", 0.02), ("+/-2%", 0.02)]
)
def test_a_precision(lab, text, fraction):
    limits = lab.load(f"precision: {text}").limits
    assert (limits.precision, limits.max_rounds) == (fraction, 30)


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        *(
            (f"budget: {each}", "Give a time such as 8h")
            for each in ("8", "8:00", "0h", "-1h", "1,000s", "1h30")
        ),
        *((f"precision: {each}", "Give a percentage") for each in ("0.01", "1", "0%", "100%")),
        ("max_rounds: 9", "needs `precision` or `budget`"),
        ("precision: 1%\nrounds: 9\nmax_rounds: 8", "below 'rounds'"),
    ],
)
def test_mistakes(lab, text, remedy):
    assert remedy in lab.problem(text)
