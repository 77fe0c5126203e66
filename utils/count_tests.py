"""Print one closing line for the results of GoogleTest and lit."""

import json
import sys
from collections import Counter
from pathlib import Path


def main() -> None:
    """Read the two JSON files that the command line names."""
    unit, lit = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
    codes = Counter(test["code"] for test in lit["tests"])
    skipped = codes.pop("UNSUPPORTED", 0) + codes.pop("EXCLUDED", 0)
    results = [test["result"] for suite in unit["testsuites"] for test in suite["testsuite"]]
    skipped += results.count("SKIPPED")
    passed = codes.pop("PASS", 0) + results.count("COMPLETED") - unit["failures"]
    print(f"{passed} passed, {unit['failures'] + codes.total()} failed, {skipped} skipped")


if __name__ == "__main__":
    main()
