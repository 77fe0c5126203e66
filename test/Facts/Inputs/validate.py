"""Check facts files against the published schema."""

import json
import sys
from pathlib import Path

import jsonschema

schema = json.loads((Path(__file__).parents[3] / "docs" / "facts.schema.json").read_text())
for name in sys.argv[1:]:
    jsonschema.validate(json.loads(Path(name).read_text()), schema)
