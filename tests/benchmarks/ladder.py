"""Replays the ladder planner on recorded per-task outcomes, with a simulated check.

    python -m tests.benchmarks.ladder FILE.csv --detection 0.9 [--without MODEL]

The file has the columns instance_id, model, resolved and cost_usd. The planner learns from half of the tasks and is
scored on the other half, against the model that was best on the first half.
"""

import argparse
import csv
import json
from collections import Counter
from pathlib import Path

import numpy as np

from dev3d_desktop.routing.ladder import Evidence, plan

SPLITS = 100
FALSE_ALARMS = 0.05


def load(path, without):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [{key.strip().lower(): value.strip() for key, value in row.items()} for row in csv.DictReader(file)]
    rows = [row for row in rows if row["model"] not in without]
    tasks = {name: at for at, name in enumerate(sorted({row["instance_id"] for row in rows}))}
    solved, cost = {}, {}
    for row in rows:
        at = tasks[row["instance_id"]]
        solved.setdefault(row["model"], np.zeros(len(tasks)))[at] = row["resolved"].lower() in ("1", "1.0", "true")
        cost.setdefault(row["model"], np.full(len(tasks), np.nan))[at] = float(row["cost_usd"] or "nan")
    return solved, {model: np.nan_to_num(each, nan=np.nanmean(each)) for model, each in cost.items()}, len(tasks)


def replay(rungs, solved, cost, tasks, detection):
    """Exact expectation over the check's errors: success rate and mean cost."""
    reaching, success, spent = np.ones(len(tasks)), 0.0, 0.0
    for model in rungs:
        right = solved[model][tasks]
        spent += np.mean(reaching * cost[model][tasks])
        success += np.mean(reaching * right) * (1 if model == rungs[-1] else 1 - FALSE_ALARMS)
        reaching = reaching * np.where(right, FALSE_ALARMS, detection)
    return success, spent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--detection", type=float, default=0.7)
    parser.add_argument("--without", action="append", default=[])
    args = parser.parse_args()
    solved, cost, count = load(args.file, args.without)
    ours, single, chosen = [], [], Counter()
    for seed in range(SPLITS):
        learn, score = np.array_split(np.random.default_rng(seed).permutation(count), 2)
        evidence = [Evidence(model, solved[model][learn].mean(), cost[model][learn].mean()) for model in solved]
        rungs = plan(evidence, args.detection).rungs
        best = min(evidence, key=lambda each: (-each.success, each.usd_per_task)).model
        chosen[rungs] += 1
        ours.append(replay(rungs, solved, cost, score, args.detection))
        single.append(replay([best], solved, cost, score, args.detection))
    for rungs, times in chosen.most_common(3):
        print(f"{times:3} of {SPLITS} splits: {' > '.join(rungs)}")
    (success, spent), (best_success, best_spent) = np.mean(ours, axis=0), np.mean(single, axis=0)
    figures = {"cost_ratio": spent / best_spent, "points": 100 * (success - best_success), "success": success}
    figures |= {"best_single_success": best_success, "best_single_usd": best_spent}
    print(json.dumps({name: round(float(value), 3) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
