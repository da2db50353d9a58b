def report(ledger):
    lines = [f"{category}: ${cents / 100:.2f}" for category, cents in ledger.totals().items()]
    return "\n".join(lines)
