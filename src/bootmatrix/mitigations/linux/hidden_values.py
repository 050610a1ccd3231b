"""A command line as it may be stored and shown, with a keyed digest for each value that could be a secret."""

import hmac
import re
from collections import Counter
from functools import lru_cache

from bootmatrix.mitigations.linux.cmdline import split_arguments, split_words
from bootmatrix.mitigations.linux.digest_key import digest_key
from bootmatrix.mitigations.linux.harmless import is_harmless

HIDDEN = "[hidden]"
_DIGEST = re.compile(r"\[hidden:([0-9a-f]{6}):[0-9a-f]{12}\]")
# A token in base64 can end in `=`, and a URL can hold one. Neither makes a name of what comes before it.
_NAME = re.compile(r"[\w.-]+=(?!=*$)")
_TOKEN = re.compile(r"bootmatrix\.boot=[\w.-]+")
ANY_TOKEN = "bootmatrix.boot=*"


def token_in(text: str) -> str:
    """Boots differ only in this argument. With ANY_TOKEN in its place, a history's boots share the work."""
    return found[0] if (found := _TOKEN.search(text)) else ANY_TOKEN


def hide_values(cmdline: str, asked: str = "") -> str:
    """`asked` has the arguments that the experiment set. Hiding a line again changes nothing."""
    token = token_in(cmdline)
    words = mark_secrets(cmdline.replace(token, ANY_TOKEN), asked)
    if not any(is_secret for _, is_secret in words):
        return cmdline
    key = digest_key()
    shown = (_hidden(word.replace('"', ""), key) if is_secret else word for word, is_secret in words)
    return " ".join(shown).replace(ANY_TOKEN, token)


@lru_cache(maxsize=4096)
def mark_secrets(cmdline: str, asked: str = "") -> tuple[tuple[str, bool], ...]:
    """Each word, and whether it must be hidden."""
    # The experiment's come last. An equal one of the host's own stays hidden, as it is in other configs.
    left = Counter(split_arguments(asked))
    marked = []
    for word in reversed(split_words(cmdline)):
        argument = word.replace('"', "")
        left[argument] -= 1
        marked.append((word, left[argument] < 0 and may_be_secret(argument)))
    return tuple(reversed(marked))


def may_be_secret(argument: str) -> bool:
    value = argument.removeprefix(shown_name(argument))
    return bool(argument) and not is_harmless(argument) and not _DIGEST.fullmatch(value)


def shown_name(argument: str) -> str:
    """The name with its `=`. It is empty for a bare word, all of which may be the secret."""
    return found[0] if (found := _NAME.match(argument)) else ""


def have_other_keys(*cmdlines: str) -> bool:
    """Whether their digests were made with more than one key, and so cannot be compared."""
    return len({key_id for cmdline in cmdlines for key_id in _DIGEST.findall(cmdline)}) > 1


def without_digest(argument: str) -> str:
    return _DIGEST.sub(HIDDEN, argument)


@lru_cache(maxsize=4096)
def _hidden(argument: str, key: bytes) -> str:
    key_id, digest = (hmac.digest(key, text.encode(), "sha256").hex() for text in ("", argument))
    return f"{shown_name(argument)}[hidden:{key_id[:6]}:{digest[:12]}]"
