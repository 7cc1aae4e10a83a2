"""The time and memory of a whole command."""

import subprocess
import sys

# A child's peak includes its parent's memory, so a small process starts each command.
_MEASURE = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(time.perf_counter() - start,"
    "resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)"
)


def seconds_and_megabytes(command, **options):
    measured = [sys.executable, "-c", _MEASURE, *command]
    done = subprocess.run(measured, capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(done.stderr)
    seconds, megabytes = done.stdout.split()
    return float(seconds), int(megabytes)
