import pytest

from dev3d_desktop.domain.intent import is_question

QUESTIONS = [
    "How does the cart work out tax?",
    "explain the retry logic",
    "Where is `fix_up` called?",
    "Can you tell me which files use the cache",
    "What should I read first?",
    "¿Cómo funciona el carrito?",
    "为什么这个函数返回空?",
]
CHANGES = [
    "Fix add.",
    "Can you make the fee stop at 10 dollars?",
    "Why is the total off by one? Please fix it.",
    "Why does it print twice? It should print once.",
    "When the cart is empty, checkout crashes",
    "The total is wrong",
    "Show a warning when the disk is full",
    "Der Warenkorb stürzt ab",
    "",
]


@pytest.mark.parametrize("brief", QUESTIONS + CHANGES)
def test_only_a_brief_that_plainly_asks_is_a_question(brief):
    assert is_question(brief) == (brief in QUESTIONS)
