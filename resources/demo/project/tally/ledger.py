import json
from dataclasses import dataclass, field


@dataclass
class Ledger:
    expenses: list = field(default_factory=list)

    def add(self, category, cents):
        self.expenses.append({"category": category, "cents": cents})

    def totals(self):
        totals = {}
        for expense in self.expenses:
            totals[expense["category"]] = totals.get(expense["category"], 0) + expense["cents"]
        return totals


def dump(ledger):
    return json.dumps(vars(ledger))


def load(text):
    return Ledger(**json.loads(text))
