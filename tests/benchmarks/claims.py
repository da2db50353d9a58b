"""What the seeded benchmarks share: each seed has claims that must hold."""

import json
import os
import sys
import tempfile
from pathlib import Path


def broken(seed, claims):
    return [f"seed {seed}: not so that {claim}" for claim, held in claims.items() if not held]


def main(benchmark, usual_count):
    """Prints its figures, and exits with 1 if a claim was broken."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DEV3D_HOME"] = tempfile.mkdtemp(dir=scratch)
        figures = benchmark(range(int(sys.argv[1]) if sys.argv[1:] else usual_count), Path(scratch).resolve())
    print(json.dumps(figures))
    sys.exit(bool(figures["faults"]))
