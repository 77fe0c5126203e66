"""Compare a page's printed output with the real one: printed.py PAGE FIRST_WORD < OUTPUT."""

import re
import sys
from difflib import SequenceMatcher
from pathlib import Path
from textwrap import indent

BLOCK = r"(?:    .*\n)+"


def mismatch(page: Path, block: str, output: str) -> str:
    """Say what to paste, unless `block` is a run of `output`'s lines. A line may end in "..."."""
    shown, lines = [line[4:] for line in block.splitlines()], output.splitlines()
    runs = [lines[start : start + len(shown)] for start in range(len(lines) - len(shown) + 1)]
    for run in runs:
        pairs = zip(shown, run, strict=True)
        if all(a == b or a.endswith("...") and b.startswith(a[:-3]) for a, b in pairs):
            return ""
    texts = ["\n".join(run) for run in runs] or [output]
    nearest = max(texts, key=lambda text: SequenceMatcher(None, block, text).quick_ratio())
    return (
        f"{page} shows:\n\n{block}\nThe nearest lines of the output, to paste there, are:\n\n"
        f"{indent(nearest, '    ')}\n\nThe whole output is:\n\n{indent(output, '    ')}\n"
    )


if __name__ == "__main__":
    page = Path(sys.argv[1])
    (block,) = re.findall(rf"\n\n((?=    {sys.argv[2]} ){BLOCK})", page.read_text())
    sys.exit(mismatch(page, block, sys.stdin.read()) or 0)
