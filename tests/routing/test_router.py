import pytest
from hypothesis import given
from hypothesis import strategies as st

from dev3d_desktop.domain.routes import POSTURES, TIERS, Ask, Basis, Model, Needs, Policy, Rule
from dev3d_desktop.routing.pool import NoModel, decide
from dev3d_desktop.routing.router import route


def model(name, tier, price=0.0, /, **fields):
    return Model(id=name, tier=tier, input_price=price, output_price=price, **fields)


def ask(policy=(), **fields):
    tiers = {"default_tier": "standard", "min_tier": "small", "max_tier": "max"}
    return Ask(policy=Policy(**tiers | dict(policy)), **{"task_class": "coding"} | fields)


def reasons(decision):
    return {each.model: each.reason for each in decision.considered}


LADDER = [model(f"p/{tier}", tier) for tier in TIERS]
ESCALATES = {"escalate_at_complexity": 0.6, "escalate_to": "max"}


def test_the_worked_example():
    models = [
        model("a/nano", "nano", 391.1, quality=0.55, fitness={"coding": 0.40}),
        model("b/chat", "small", 46.6, quality=0.72, fitness={"coding": 0.55}),
        model("b/reasoner", "standard", 278, quality=0.86, fitness={"coding": 0.78}),
        model("c/large", "strong", 55.4, quality=0.88, fitness={"coding": 0.80}),
        model("a/mini", "standard", 112.5, quality=0.70, fitness={"coding": 0.62}),
        model("local/coder", "standard", tools=False, context=32768, quality=0.62),
    ]
    policy = {"default_tier": "strong", "by_task_class": {"coding": "standard"}, **ESCALATES}
    rule = Rule(id="r", task_class="intake", tier="nano", prefer_provider_ids=["local"])
    decision = route(ask(policy, complexity=0.52, budget_left=5, needs=Needs(tools=True), rules=[rule]), models)
    assert (decision.model, decision.score, decision.fallbacks) == ("b/reasoner", 0.7598, ("a/mini", "c/large"))
    assert {each.model: each.score for each in decision.considered} == {
        "c/large": 0.7525, "a/mini": 0.6739, "b/chat": 0.5589, "a/nano": 0.3625, "local/coder": None,
    }  # fmt: skip
    assert reasons(decision)["local/coder"] == "lacks tool calling"
    assert reasons(decision)["a/mini"] == "scored 0.674 against the chosen 0.760"


def test_the_reason_is_its_clauses_in_order():
    fields = {"name": "Qwen", "quality": 0.75, "fitness": {"intake": 1}, "rating_source": "curated+learned"}
    decision = route(
        ask({"by_task_class": {"intake": "small"}}, task_class="intake"), [model("l/q", "small", **fields)]
    )
    assert decision.reason == (
        "task 'intake' maps to small under this role's policy — chose Qwen (l/q) — fitness 1.00 for intake, "
        "quality 0.75, tier affinity 1.00 at walk position 0, score 0.950 — quality from curated+learned"
    )


@pytest.mark.parametrize(
    ("asked", "tier", "note"),
    [
        (ask(), "standard", "unrated"),
        (ask(posture="cheap"), "small", "cheap posture"),
        (ask(posture="quality"), "strong", "quality posture"),
        (ask(posture="quality", budget_left=0.049), "small", "budget nearly exhausted"),
        (ask(budget_left=0.05), "standard", "maps to standard"),
        (ask(ESCALATES, complexity=0.6, posture="cheap"), "max", "escalated"),
        (ask(ESCALATES, complexity=0.59), "standard", "maps to standard"),
        (ask(ESCALATES | {"pin": True}, complexity=1, posture="cheap"), "standard", "pinned"),
        (
            ask(ESCALATES | {"max_tier": "strong"}, complexity=1),
            "strong",
            "clamped to strong (policy bounds small..strong)",
        ),
        (ask({"preferred_model_id": "p/max"}), "max", "preferred model"),
        (
            ask({"preferred_model_id": "x"}),
            "standard",
            "pinned model 'x' is not in the catalog; chose normally instead",
        ),
        (
            ask({"preferred_model_id": "p/max"}, exclude=["p/max"]),
            "standard",
            "pinned model 'p/max' is excluded or lacks a required capability; chose normally instead",
        ),
        (ask({"preferred_model_id": "p/nano"}), "standard", "is nano, outside policy bounds small..max"),
        (ask(rules=[Rule(id="r", tier="nano", description="why")]), "nano", "rule 'r' applied: why (it led outside"),
        (ask(exclude=[m.id for m in LADDER[1:]]), "nano", "every model is eligible"),
        (
            ask(needs=Needs(vision=True)),
            "standard",
            "no model met the capability requirements; dropped tool/vision requirements",
        ),
        (
            ask(exclude=[m.id for m in LADDER]),
            "standard",
            "no model satisfied the request; fell back to the full catalog",
        ),
    ],
)
def test_each_step_moves_the_choice_and_says_so(asked, tier, note):
    decision = route(asked, LADDER)
    assert decision.tier == tier
    assert note in decision.reason


def test_context_is_dropped_after_capabilities():
    decision = route(ask(needs=Needs(context=9000)), [model("p/a", "standard", context=4096)])
    assert "no model met capability or context requirements; dropped both" in decision.reason


def test_every_loser_has_its_reason():
    fine = {"vision": True, "quality": 0.1}
    models = [
        model("a/win", "standard", **fine),
        model("b/twin", "standard", **fine),
        model("c/out", "standard", tools=False),
        model("d/blind", "standard"),
        model("e/short", "standard", context=10, **fine),
        model("f/star", "nano", vision=True, quality=1),
    ]
    asked = ask({"max_tier": "strong"}, needs=Needs(tools=True, vision=True, context=11), exclude=["c/out"])
    assert reasons(route(asked, models)) == {
        "b/twin": "tied on score; more expensive, or later by id",
        "c/out": "excluded",
        "d/blind": "lacks vision",
        "e/short": "context window too small",
        "f/star": "outside policy bounds small..strong",
    }
    assert set(reasons(route(ask({"preferred_model_id": "p/max"}), LADDER)).values()) == {
        "a pin is in force for this role"
    }


def test_bonuses_add_up_only_in_the_rules_tier():
    rule = Rule(id="r", prefer_model_ids=["p/standard", "p/max"], prefer_provider_ids=["p"])
    decision = route(ask(rules=[rule, Rule(id="s", avoid_model_ids=["p/standard"])]), LADDER)
    assert decision.score == 0.35
    assert all("rules" not in each.terms for each in decision.considered)


def test_downtime_and_eviction_cost_score():
    decision = route(ask(), [model("p/a", "standard", uptime=0.9, would_evict=True)])
    assert decision.score == 0.3
    assert "evict" in decision.reason


def test_one_server_with_two_models_still_has_a_fallback():
    assert route(ask(), [model("p/a", "standard"), model("p/b", "small")]).fallbacks == ("p/b",)


def test_the_pool_pauses_instead_of_leaving_the_band():
    down = [model("p/big", "standard").hindered("down", "down: off"), model("p/tiny", "nano")]
    with pytest.raises(NoModel, match="p/big: down"):
        decide(down, Basis(ask=ask()))
    with pytest.raises(NoModel) as dear:
        decide([model("p/big", "standard", 10), LADDER[0]], Basis(ask=ask(budget_left=0.001), call_tokens=(500, 500)))
    assert dear.value.unaffordable == {"p/big"}


def test_money_is_unlimited_when_every_model_is_free():
    assert decide(LADDER, Basis(ask=ask(budget_left=0))).tier == "standard"


shares = st.none() | st.floats(0, 1)
catalogs = st.lists(
    st.builds(
        model,
        st.builds("{}/{}".format, st.sampled_from("abc"), st.integers(0, 30)),
        st.sampled_from(TIERS),
        st.sampled_from([0, 0.3, 2, 60]),
        quality=shares,
        uptime=shares,
        tools=st.booleans(),
    ),
    min_size=1,
    unique_by=lambda each: each.id,
)


@given(catalogs, st.sampled_from(POSTURES), st.floats(0, 1), st.sampled_from(TIERS[1:]), st.randoms())
def test_order_never_matters_the_band_holds_and_everyone_is_accounted_for(models, posture, complexity, top, random):
    asked = ask(ESCALATES | {"max_tier": top}, posture=posture, complexity=complexity, needs=Needs(tools=True))
    decision = route(asked, models)
    assert route(asked, random.sample(models, len(models))) == decision
    assert sorted([decision.model, *reasons(decision)]) == sorted(each.id for each in models)
    survivors = [each for each in models if each.tools] or models
    if any(each.tier in asked.policy.band for each in survivors):
        tiers = {each.id: each.tier for each in models}
        assert {tiers[name] for name in (decision.model, *decision.fallbacks)} <= set(asked.policy.band)


@pytest.mark.parametrize(
    ("models", "basis", "gist"),
    [
        (LADDER[:1], {}, "It is the only model that can take this turn."),
        (LADDER[:2], {}, "It is the only usable model in the tiers that this turn allows."),
        (LADDER, {}, "No candidate is rated yet, and its tier suits this kind of work best."),
        (
            [LADDER[2], model("q/same", "standard")],
            {},
            "It tied for best with another model, and its name broke the tie.",
        ),
        ([LADDER[2], model("a/dear", "standard", 1)], {}, "It tied for best with another model, and costs the least."),
        ([model("p/flaky", "standard", uptime=0.1), LADDER[3]], {}, "It scored best of 2 for this kind of work."),
        ([model("p/good", "standard", quality=0.9), LADDER[3]], {}, "It scored best of 2 for this kind of work."),
        (LADDER, {"ask": ask({"preferred_model_id": "p/max"})}, "It is the preferred model for this role."),
        (LADDER, {"only_model": "p/nano"}, "You chose it for every turn of this run."),
    ],
)
def test_the_gist_says_in_plain_words_what_decided(models, basis, gist):
    assert decide(models, Basis(**{"ask": ask()} | basis)).gist == gist


@pytest.mark.parametrize(("enabled", "chosen"), [(False, "host/gpt-5.2"), (True, "host/unheard-of")])
def test_a_hosts_unrated_models_work_only_when_they_are_enabled(enabled, chosen):
    rated = model("host/gpt-5.2", "standard", 10, remote=True)
    cheap = model("host/unheard-of", "standard", 0.01, remote=True, enabled=enabled)
    assert decide([rated, cheap], Basis(ask=ask(posture="cheap"), remote_allowed=True)).model == chosen
    assert decide([cheap], Basis(ask=ask(), remote_allowed=True)).model == cheap.id
