"""The format of the lit tests: shell tests in which no failure goes unseen.

lit looks only at the status of a whole RUN line. That misses a command before `;`, every round of
a loop but the last, and a command in `$(...)` or `<(...)`. `set -e` is no help, because the shell
ignores it in a list joined by `&&`, as lit's script is. So each of those places gets its own test.
Write `|| true` where a failure is welcome. A script in quotes, as for `sh -c`, is left as it is.
"""

import re
from pathlib import Path

import lit.formats
from lit import Test, TestRunner

TOKEN = re.compile(r"\\.|\$?\(\(|[$<>]\(|&&|[<>|]&|&>|;;|.", re.S)
# The shell, or the test itself, makes use of the status before these.
USES_STATUS = re.compile(r"\s*([})]|(do|then|else|elif|fi|esac)\b|test \$\? )")
COMMAND_STARTS = re.compile(r"(^|[;&|({]|\b(do|then|else))\s*$")
# The shell drops the status of a substitution, so that has to end the script from outside.
WATCH = "trap '(($? == 0)) || kill $$' EXIT; "
DIRECTIVE = re.compile(
    r"^(?://|;|#)? *([A-Z][A-Z0-9_-]+?)(?:-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?: ", re.M
)
KEYWORDS = {"RUN", "REQUIRES", "UNSUPPORTED", "XFAIL", "DEFINE", "REDEFINE", "COM"}


class Refused(Exception):
    """The test has a check that cannot fail."""


def harden(command: str) -> str:
    """Return `command` such that it fails if any part of it does."""
    result, opened = "", [""]
    for match in TOKEN.finditer(command):
        token, inside = match[0], opened[-1]
        if inside == "'":
            if token.endswith("'"):
                opened.pop()
        elif token == "`":
            raise Refused("the status of `...` is lost; write $(...)")
        elif token == inside == '"':
            opened.pop()
        elif inside == '"' and not token.startswith("$("):
            pass
        elif token.endswith("(("):
            opened += ["((", "(("]
        elif token in ("$(", "<(", ">("):
            opened.append("(")
            token += WATCH
        elif token in ("'", '"', "("):
            opened.append(token)
        elif token == ")" and inside:
            opened.pop()
        elif "((" in opened:
            pass
        elif token == ";" and not USES_STATUS.match(command, match.end()):
            token = " || exit;"
        elif token == "&":
            raise Refused("the status of a command in the background is lost")
        elif token == "!" and COMMAND_STARTS.search(result):
            raise Refused("`!` accepts a crash or a missing command; write `not` or `%exits`")
        result += token
    return result


def check_prefixes(text: str, commands: str) -> None:
    """Refuse a FileCheck directive whose prefix none of the commands names."""
    used = KEYWORDS | set(re.findall(r"\w[\w-]*", commands))
    if re.search(r"(FileCheck|summarize.py.? --check)(?![^|;&\n]*check-prefix)", commands):
        used.add("CHECK")
    if unused := set(DIRECTIVE.findall(text)) - used:
        raise Refused(f"no RUN line uses the prefix {', '.join(sorted(unused))}")


class StrictTest(lit.formats.ShTest):
    def execute(self, test, config):
        if test.config.unsupported:
            return Test.Result(Test.UNSUPPORTED, "Test is unsupported")
        script = TestRunner.parseIntegratedTestScript(test)
        if isinstance(script, Test.Result):
            return script
        folder, base = TestRunner.getTempPaths(test)
        substitutions = TestRunner.getDefaultSubstitutions(test, folder, base)
        features = dict.fromkeys(test.config.available_features, True)
        text = Path(test.getSourcePath()).read_text(errors="replace")
        try:
            lines = []
            for line in TestRunner.applySubstitutions(script, substitutions, features):
                place, command = re.fullmatch(TestRunner.kPdbgRegex, line).groups()
                lines.append(f"%dbg({place}) {harden(command)}".rstrip())
            check_prefixes(text, "\n".join(lines))
        except Refused as why:
            return Test.Result(Test.FAIL, f"Refused: {why}\n")
        if config.noExecute:
            return Test.Result(Test.PASS)
        return TestRunner._runShTest(test, config, True, lines, base)
