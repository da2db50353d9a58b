"""Small tasks for a real model, judged by tests that it never sees."""
