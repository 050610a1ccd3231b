"""The form of `bisect` that boots nothing, on real repositories."""

import json
import re
import shlex
from pathlib import Path

import pytest
from support.cli import bootmatrix
from support.repositories import Repository

from bootmatrix.sweep.bisection.by_command import last_number

READ = 'test "$(git rev-parse HEAD)" = "$BOOTMATRIX_COMMIT" && { grep -v broken speed || exit 125; }'


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BOOTMATRIX_CACHE", str(tmp_path / "cache"))
    return Repository(tmp_path / "my repo")


def bisect(good, *options, command=READ, git="my repo"):
    asked = ("--git", git, "--good", good, "--bad", "main", "--command", command, "--better", "higher")
    return bootmatrix("bisect", *asked, *options)


def test_it_finds_the_commit_and_leaves_the_checkout_alone(repository):
    commits = repository.history([100] * 4 + ["broken"] + [100] * 6 + [90] * 5)
    (repository.path / "speed").write_text("work in progress")
    before = repository.snapshot()
    found = bisect(commits[0], "--format", "json", command=f"touch litter; {READ}").json
    assert (found["verdict"], found["culprit"], found["candidates"]) == ("found", commits[11], [commits[11]])
    assert found["low"] < found["ratio"] == pytest.approx(0.9)
    assert 0.9 < found["high"] < 1
    assert found["probability"] >= 0.95
    assert found["boots"] == len(found["readings"]) < 20
    assert repository.snapshot() == before
    assert not list(Path("cache/git/scratch").iterdir())


def test_the_text_has_the_subject_the_effect_and_a_chart(repository):
    commits = [*repository.history([100] * 3), repository.commit("Add a \x1b[31mlock", speed=125)]
    repository.history([125] * 2)
    text = " ".join(bisect(commits[0], "--better", "lower").stdout.split())
    assert f"Found {commits[3]} Add a" in text
    assert "\x1b" not in text
    assert f"{commits[3][:12]} is 20% slower (95% interval:" in text
    assert f"> {commits[3][:12]} | O| 125" in text


def test_a_large_loss_lies_within_its_interval(repository):
    commits = repository.history([100] * 3 + [10] * 3)
    text = " ".join(bisect(commits[0]).stdout.split())
    low, high = re.search(r"is 10× as slow \(95% interval: (\S+)× to (\S+)×", text).groups()
    assert float(low) <= 10 <= float(high)


def test_an_untestable_neighbour_leaves_a_range_and_equal_ends_no_change(repository):
    commits = repository.history([100, 100, "broken", 90, 90])
    found = bisect(commits[0], "--format", "json").json
    assert (found["verdict"], found["culprit"], found["candidates"]) == ("range", None, commits[2:4])
    found = bisect(commits[3], "--format", "json").json
    assert (found["verdict"], found["culprit"], found["candidates"]) == ("no-change", None, [])


@pytest.mark.parametrize("first_parent", [False, True])
def test_a_merged_branch_is_searched_or_blamed_whole(repository, first_parent):
    root, good = repository.history([100, 100])
    repository.commit("On main", other=1)
    repository.git("switch", "--quiet", "--create", "side", root)
    culprit = repository.commit("Slow down", speed=80)
    repository.commit("On the side", side=1)
    repository.git("switch", "--quiet", "main")
    repository.git("merge", "--quiet", "--no-edit", "side")
    merge = repository.git("rev-parse", "HEAD")
    repository.commit("Later", other=2)
    options = ["--first-parent"] * first_parent
    found = bisect(good, "--format", "json", *options, git=f"file://{repository.path}").json
    assert found["culprit"] == (merge if first_parent else culprit)


def test_status_gives_a_command_that_resumes_with_the_same_commits(repository, tmp_path):
    commits = repository.history([100] * 5 + [90] * 5)
    calls = tmp_path / "calls"
    failing = f"echo >>{calls}; [ $(wc -l <{calls}) != 6 ] || {{ echo no space >&2; exit 3; }}; {READ}"
    stopped = bisect(commits[0], command=failing)
    assert (stopped.status, "exited with 3 (no space)" in stopped.stderr) == (1, True)
    repository.commit("The branch moves on", speed=100)
    [status] = bootmatrix("status", "--format", "json").json["bisections"]
    assert (status["state"], status["boots"]) == ("interrupted", 5)
    resume = shlex.split(status["resume"])[1:]
    limited = bootmatrix(*resume, "--max-boots", "8", "--format", "json")
    assert (limited.status, json.loads(limited.stdout)["verdict"]) == (1, "undecided")
    found = bootmatrix(*resume, "--max-boots", "50", "--format", "json").json
    assert (found["culprit"], found["boots"]) == (commits[5], calls.read_text().count("\n") - 1)
    assert f"found {commits[5][:12]}" in bootmatrix("status").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--good", "v9"], "has no commit 'v9'"),
        (["--good", "--all"], "has no commit '--all'"),
        (["--good", "main"], "no commit between them"),
        (["--good", "main", "--bad", "main~1"], "The good end is the older one"),
        (["--good", "side"], "merge-base"),
        (["--git", "nowhere"], "No such file"),
        (["--git", "https://me:secret@example.invalid/linux"], "must hold no login"),
        (["--confidence", "0.95"], "a percentage from 50"),
        (["--limit", "zen"], "boot nothing"),
        (["--command", ""], "name an experiment"),
        (["--good", ""], "needs all of"),
        (["--resume"], "no such search"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(repository, options, message):
    commits = repository.history([100, 90])
    repository.git(
        "branch", "side", repository.git("commit-tree", "-p", commits[0], "-m", "Side", "HEAD^{tree}")
    )
    finished = bisect(commits[0], *options)
    assert (finished.status, message in finished.stderr, "secret" in finished.stderr) == (2, True, False)
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("took 3 runs\n12.5 ms p99 on x86_64\n", 12.5),
        ("\x1b[1m4e3\x1b[0m", 4000),
        ('{"runs": 5, "rate": 310.}', 310),
        ("run-7,5,12.5", 12.5),
        ("It took .25s.", 0.25),
    ],
)
def test_the_last_number_is_read(text, value):
    assert last_number(text) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("done", "no number"),
        ("1,234", "comma"),
        ("1,234.5", "comma"),
        ("3,5 s", "comma"),
        ("7 0", "positive"),
        ("7 NaN", "positive"),
    ],
)
def test_an_ambiguous_or_unusable_number_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        last_number(text)
