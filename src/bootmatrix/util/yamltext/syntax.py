"""A YAML syntax error in a user's words."""

import re

from ruamel.yaml.error import MarkedYAMLError

_REMEDIES = (
    (r"^ *\t", "Indent with spaces, not tabs."),
    (r"\t", "Replace the tab with a space."),
    (r"[\u00a0\u2000-\u200b\u202f\u3000]", "Replace the no-break or other special space with a plain one."),
    (r"^ *```", "Remove the lines of backticks, which belong to Markdown."),
    (r"^(<{7}|={7}|>{7})", "Resolve the merge conflict."),
    (r"^[^#{]*: [^#{'\"]*: ", "Put a value that holds ': ' in quotes."),
    (r"(: |- |\[)[*@`%!&]|\{\{", "Put a value that starts with a symbol in quotes."),
)


def explain(error: MarkedYAMLError, source: str) -> tuple[int, str]:
    """The line, and what to do about it."""
    lines = source.rstrip("\n").split("\n")
    line = min(error.problem_mark.line + 1, len(lines))
    context = ""
    if error.context and error.context_mark and error.context_mark.line + 1 < line:
        context = f" {error.context} that starts on line {error.context_mark.line + 1}"
    remedy = next(
        (remedy for pattern, remedy in _REMEDIES if re.search(pattern, lines[line - 1][:500])),
        "Check the indentation, brackets and quotes.",
    )
    if "escape" in (error.problem or ""):
        remedy = "Put a pattern or a Windows path in single quotes, where a backslash stands for itself."
    return line, f"not valid YAML: {error.problem}{context}. {remedy}"
