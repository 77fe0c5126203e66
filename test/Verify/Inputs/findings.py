"""Compares the findings in a JSON report with the `// KERNEL: NAME` comments of the source."""

import json
import re
import sys
from pathlib import Path

source, report, *rest = sys.argv[1:]
wanted = {
    (match[1], match[2], number)
    for number, line in enumerate(Path(source).read_text().splitlines(), 1)
    if (match := re.search(r"; *}? // (\w+): ([a-z-]+)$", line))
}
found = {
    (kernel["demangled"].split("(")[0], finding["name"], finding["line"])
    for kernel in json.loads(Path(report).read_text())["kernels"]
    for finding in kernel["findings"]
}
wrong = sorted(each for each in wanted ^ found if each[0] not in rest)
if wrong or not wanted:
    sys.exit("\n".join(f"{'missing' if each in wanted else 'false'}: {each}" for each in wrong))
