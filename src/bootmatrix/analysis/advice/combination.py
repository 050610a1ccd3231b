"""The combination of a host's qualifying configs that would be worth a sweep of its own."""

from collections.abc import Sequence

from bootmatrix.analysis.advice.model import Combination, Option
from bootmatrix.analysis.moves import Move, moves
from bootmatrix.axes.interface import Request
from bootmatrix.mitigations.differences import same_status
from bootmatrix.mitigations.linux.cmdline import join_arguments, split_arguments
from bootmatrix.mitigations.linux.parameters import lint_arguments
from bootmatrix.mitigations.windows.settings import POWER_PLAN_LABEL, SWITCHES, WindowsSettings, contradiction

_PLAIN_SETTINGS = {"mitigations", *SWITCHES, "override", "mask", "build", POWER_PLAN_LABEL}


def combination(baseline: Option, gainers: Sequence[Option], booted: Sequence[Request]) -> Combination | None:
    """`gainers` come best first. Each joins if it moves something new and contradicts none before it."""
    if not _is_plain(baseline.request):
        return None
    members: list[Option] = []
    moved: set[Move] = set()
    request = Request(cmdline="")
    for option in (option for option in gainers if _is_plain(option.request)):
        own = moves(option.state, baseline.state)
        if own and own <= moved:
            continue
        joined = _joined(request, option.request)
        if joined and _identity(joined) != _identity(request):
            members.append(option)
            moved, request = moved | own, joined
    if len(members) < 2 or _identity(request) in map(_identity, filter(_is_plain, booted)):
        return None
    return Combination(members, request.model_copy(update={"expect": _expected(members, baseline)}))


def _is_plain(request: Request) -> bool:
    """A record does not hold enough to ask for the same firmware, kernel or update again."""
    return request.all_settings.keys() == request.windows.keys() <= _PLAIN_SETTINGS


def _identity(request: Request) -> tuple[set[str], dict[str, str]]:
    return set(split_arguments(request.cmdline)), request.windows


def _joined(ours: Request, theirs: Request) -> Request | None:
    arguments = list(dict.fromkeys(split_arguments(f"{ours.cmdline} {theirs.cmdline}")))
    windows = ours.windows | theirs.windows
    if lint_arguments(arguments) or windows != theirs.windows | ours.windows or _contradicts(windows):
        return None
    return Request(cmdline=join_arguments(arguments), windows=windows)


def _contradicts(windows: dict[str, str]) -> bool:
    named = {name: text for name, text in windows.items() if name in ("mitigations", *SWITCHES)}
    settings = WindowsSettings.model_validate(named | ({"override": 0} if "override" in windows else {}))
    return bool(contradiction(settings))


def _expected(members: Sequence[Option], baseline: Option) -> dict[str, str]:
    """A member's expectation stays unless another member moves that status."""
    return {
        name: text
        for one in members
        for name, text in one.request.expect.items()
        if all(same_status(name, other.state, baseline.state) for other in members if other is not one)
    }
