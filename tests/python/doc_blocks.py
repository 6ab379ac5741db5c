"""Finding the code blocks of a Markdown page."""

import re
import textwrap
from typing import NamedTuple


class Block(NamedTuple):
    line: int
    language: str  # An indented block is "console" if it starts with a prompt, and otherwise "sh".
    text: str


_BLOCK = re.compile(
    r"^ *(?P<fence>```+|~~~+)(?P<language>.*)\n(?P<fenced>(?:.*\n)*?) *(?P=fence) *$"
    r"|(?<=\n\n)(?P<indented>(?:\n*(?: {4}|\t).*\n?)+)",
    re.MULTILINE,
)


def blocks_of(page):
    found = []
    for match in _BLOCK.finditer(page):
        text = textwrap.dedent(match["indented"] or match["fenced"]).strip("\n") + "\n"
        if match["fence"]:
            language = match["language"].strip()
        else:
            language = "console" if text.startswith("$ ") else "sh"
        found.append(Block(page.count("\n", 0, match.start()) + 1, language, text))
    return found


def commands_of(block):
    """The commands of a "sh" or "console" block, each with what it prints if that is shown."""
    text = block.text.replace("\\\n", "")
    if block.language == "console":
        assert text.startswith("$ "), "a transcript starts with a prompt"
        return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)
    return [(line, None) for line in text.splitlines() if line.strip()]


def is_excerpt(fragment, source):
    """Whether `source` has the lines of `fragment`, at any indentation. "// ..." skips some."""

    def lines(text):
        return "".join(f"\n{line.strip()}" for line in text.splitlines() if line.strip()) + "\n"

    rest = lines(source)
    for part in re.split(r"^ *// \.\.\.$", fragment, flags=re.MULTILINE):
        _, found, after = rest.partition(lines(part))
        if not found:
            return False
        rest = "\n" + after
    return True
