"""Time and memory of one command."""

import contextlib
import os
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

STACK_BYTES = 8 << 20
SAMPLE_SECONDS = 0.01


@dataclass(frozen=True)
class Usage:
    """What a command and its children took."""

    status: int
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    stderr: str


def tree_bytes(root: int) -> int:
    """Return the memory of `root` and its descendants. A shared page counts in proportion."""
    children: dict[int, list[int]] = {}
    for process in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            parent = Path("/proc", process, "stat").read_bytes().rpartition(b")")[2].split()[1]
            children.setdefault(int(parent), []).append(int(process))
    total, pending = 0, [root]
    while pending:
        pid = pending.pop()
        pending += children.get(pid, [])
        with contextlib.suppress(OSError), open(f"/proc/{pid}/smaps_rollup") as sizes:
            total += sum(int(line.split()[1]) << 10 for line in sizes if line.startswith("Pss:"))
    return total


def measure(command: list[str], stack_bytes: int = STACK_BYTES, *, summed: bool = False) -> Usage:
    """Run `command` with a stack of `stack_bytes`.

    Its peak memory is that of its largest process. If `summed`, it is the largest sample of the sum
    over all of its processes.
    """

    def limit_stack() -> None:
        resource.setrlimit(resource.RLIMIT_STACK, (stack_bytes, stack_bytes))

    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stderr=errors, preexec_fn=limit_stack)
        peak = 0
        while summed and not os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            peak = max(peak, tree_bytes(child.pid))
            time.sleep(SAMPLE_SECONDS)
        _, status, used = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        cpu = used.ru_utime + used.ru_stime
        return Usage(child.returncode, wall, cpu, peak or used.ru_maxrss << 10, errors.read())


def least_cpu_seconds(command: list[str], rounds: int = 5) -> float:
    """Return the least CPU time of several runs of `command`, which must succeed."""
    runs = [measure(command) for _ in range(rounds)]
    if any(run.status != 0 for run in runs):
        raise SystemExit(runs[0].stderr)
    return min(run.cpu_seconds for run in runs)
