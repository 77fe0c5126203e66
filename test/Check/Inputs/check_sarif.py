"""Check the parts of a SARIF log that code-scanning services rely on."""

import json
import sys
from pathlib import Path

log = json.loads(Path(sys.argv[1]).read_text())
assert log["version"] == "2.1.0"
(run,) = log["runs"]
rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
assert run["results"]
for result in run["results"]:
    assert rules[result["ruleId"]]["help"]["text"]
    assert result["level"] in ("error", "warning")
    place = result["locations"][0]["physicalLocation"]
    print(result["level"], result["ruleId"], place["artifactLocation"]["uri"], place.get("region"))
assert any("codeFlows" in result for result in run["results"])
