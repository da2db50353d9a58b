"""One employee's turn: its prompt, its route, its model calls and its tool calls."""
