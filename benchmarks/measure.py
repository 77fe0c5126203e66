"""Time and memory of one command."""

import os
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass

STACK_BYTES = 8 << 20


@dataclass(frozen=True)
class Usage:
    """What a command and its children took."""

    status: int
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    stderr: str


def measure(command: list[str], stack_bytes: int = STACK_BYTES) -> Usage:
    """Run `command` with a stack of `stack_bytes`."""

    def limit_stack() -> None:
        resource.setrlimit(resource.RLIMIT_STACK, (stack_bytes, stack_bytes))

    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stderr=errors, preexec_fn=limit_stack)
        _, status, used = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        cpu = used.ru_utime + used.ru_stime
        return Usage(child.returncode, wall, cpu, used.ru_maxrss << 10, errors.read())


def least_cpu_seconds(command: list[str], rounds: int = 5) -> float:
    """Return the least CPU time of several runs of `command`, which must succeed."""
    runs = [measure(command) for _ in range(rounds)]
    if any(run.status != 0 for run in runs):
        raise SystemExit(runs[0].stderr)
    return min(run.cpu_seconds for run in runs)
