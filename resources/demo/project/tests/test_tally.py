import unittest

from tally.ledger import Ledger, dump, load
from tally.page import page
from tally.report import report


class TallyTest(unittest.TestCase):
    def setUp(self):
        self.ledger = Ledger()
        self.ledger.add("food", 1250)
        self.ledger.add("food", 250)

    def test_round_trip(self):
        self.assertEqual(load(dump(self.ledger)).totals(), {"food": 1500})

    def test_report(self):
        self.assertEqual(report(self.ledger), "food: $15.00")

    def test_page(self):
        self.assertEqual(page(self.ledger), "<ul><li>food: $15.00</li></ul>")
