from html import escape


def page(ledger):
    rows = [f"<li>{escape(category)}: ${cents / 100:.2f}</li>" for category, cents in ledger.totals().items()]
    return "<ul>" + "".join(rows) + "</ul>"
