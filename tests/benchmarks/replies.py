"""How the time to read a reply grows when a model is stuck repeating one marker. Prints JSON last."""

import json
import sys
import time

from tests.providers.samples import LOOPS, stuck
from tests.providers.test_chunking import result

SHORT, LONG = 20_000, 200_000
MOST_GROWTH = 20


def seconds(text):
    def once():
        began = time.process_time()
        result(text, [], lambda whole: [whole])
        return time.process_time() - began

    return min(once() for _ in range(3))


def main():
    times = {unit: (seconds(stuck(unit, SHORT)), seconds(stuck(unit, LONG))) for unit in LOOPS}
    for unit, (short, long) in times.items():
        print(f"{unit!r:36}{short * 1000:7.1f} ms {long * 1000:7.1f} ms")
    growth = max(long / short for short, long in times.values())
    print(
        json.dumps({"worst_growth": round(growth, 1), "slowest_s": round(max(long for _, long in times.values()), 2)})
    )
    return int(growth > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
