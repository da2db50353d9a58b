"""How fast the office draws, with everyone moving. Prints JSON last, and fails if a target is missed."""

import argparse
import json
import sys
from contextlib import nullcontext

from tests.support.display import virtual_display

AT_LEAST = {"speedup_200": 8}
AT_MOST = {"frame_13_over_empty": 4, "python_200_over_13": 3, "idle_over_busy_cpu": 0.15}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--existing-display", action="store_true", help="use DISPLAY instead of starting Xvfb")
    parser.add_argument("--rounds", type=int, default=7, help="how many times the windows take turns")
    options = parser.parse_args()
    with nullcontext() if options.existing_display else virtual_display():
        from dev3d_desktop.ui.application import create_application

        application = create_application()
        from tests.benchmarks.office.measure import measure

        figures = measure(application, options.rounds)
    missed = [name for name, least in AT_LEAST.items() if figures[name] < least]
    missed += [name for name, most in AT_MOST.items() if figures[name] > most]
    for name, value in figures.items():
        print(f"{name:28}{value}{'  MISSED' if name in missed else ''}")
    print(json.dumps(figures))
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
