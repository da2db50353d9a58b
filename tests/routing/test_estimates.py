"""Complexity, ratings and the ladder planner."""

from hypothesis import given
from hypothesis import strategies as st

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain.company import Company
from dev3d_desktop.domain.routes import TIERS, Ask, Model, Observed, Tally
from dev3d_desktop.domain.stages import TURN_KINDS
from dev3d_desktop.routing.complexity import estimate
from dev3d_desktop.routing.ladder import Evidence, plan
from dev3d_desktop.routing.ratings import rated
from dev3d_desktop.routing.router import route
from dev3d_desktop.store import toml_files


def test_escalation_answers_the_text_and_not_the_stage():
    assert estimate("add a logout button", "build", files=2).value < 0.60
    assert estimate("fix the deadlock in the schema migration", "build").value >= 0.60


def test_stems_match_and_substrings_do_not():
    assert "trivial work" not in estimate("show more information", "build").terms
    assert estimate("Renaming things", "build").terms["trivial work"] < 0
    assert "trivial work" not in estimate("rename the migrations", "build").terms


@given(st.text(), st.sampled_from(list(TURN_KINDS)), st.integers(0, 50), st.integers(0, 500))
def test_each_term_keeps_to_its_size(text, stage, revisions, files):
    hard = " deadlock schema rollback migration concurrency" * (files % 2)
    found = estimate(text * 400 + hard, stage, revisions=revisions, files=files, seniority="executive")
    limits = {"length": 0.15, "hard problems": 0.22, "trivial work": 0.15, "revisions": 0.12, "involves files": 0.08}
    limits |= {"file count": 0.10, "seniority": 0.03, "baseline": 0.6}
    assert 0 <= found.value == round(found.value, 2) <= 1
    assert all(abs(size) <= limits[name] for name, size in found.terms.items())


def coding(wins, trials):
    return Observed(by_class={"coding": Tally(wins=wins, trials=trials)})


def test_ratings_blend_their_sources_and_one_result_moves_little():
    known, unknown = Model(id="o/z-ai/glm-4.7", tier="strong"), Model(id="l/mystery", tier="small")
    assert (rated(known, None).quality, rated(known, None).rating_source) == (0.734, "curated")
    after_a_loss = rated(known, coding(0, 1))
    assert 0.70 < after_a_loss.quality < 0.734
    assert after_a_loss.rating_source == "curated+learned"
    assert rated(unknown, coding(1, 1)).quality is None
    assert rated(unknown, coding(0, 30)).quality < 0.3
    assert rated(known.model_copy(update={"quality": 0.2}), coding(50, 50)).quality == 0.2


def test_easy_work_goes_to_a_small_model_and_architecture_to_a_strong_one():
    figures = zip(TIERS, (0.3, 0.55, 0.7, 0.8, 0.95), (0.05, 0.3, 1, 8, 40), strict=True)
    models = [rated(Model(id=f"p/{t}", tier=t, quality=q, input_price=p, output_price=p), None) for t, q, p in figures]
    roles = toml_files.read(RESOURCES / "company.toml", Company).by_id

    def tier(role, task_class):
        return route(Ask(task_class=task_class, policy=roles[role].policy), models).tier

    assert (tier("ceo", "intake"), tier("ceo", "summarize")) == ("small", "small")
    assert tier("cto", "architecture") in ("strong", "max")


def test_the_ladder_starts_low_only_when_that_keeps_the_success_rate():
    best = Evidence("best", 0.84, 1.0)
    close = plan([best, Evidence("cheap", 0.78, 0.05)], detection=0.9)
    assert close.rungs == ("cheap", "best")
    assert close.expected_usd < 0.35
    assert plan([best, Evidence("poor", 0.3, 0.05)], detection=0.7).rungs == ("best",)
    assert plan([best, Evidence("cheap", 0.78, 0.05)], detection=0).rungs == ("best",)
