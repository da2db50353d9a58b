"""Puts a floor into known states, through real events."""

import tomllib

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.chat import Usage
from dev3d_desktop.domain.company import Company
from dev3d_desktop.domain.floor_state import FloorState
from dev3d_desktop.domain.routes import Route
from dev3d_desktop.domain.settings import RunOptions

LEADS = ("cto", "design-lead", "frontend-lead", "backend-lead", "qa-lead")
STAGES = ("intake", "plan", "debate", "architect", "build", "review", "test", "report")


def company_of(headcount):
    """The bundled company, cut short or grown with more people like its own."""
    roles = list(Company(**tomllib.loads((RESOURCES / "company.toml").read_text(encoding="utf-8"))).roles)
    hires = roles[2:]
    for number in range(len(roles), headcount):
        roles.append(hires[number % len(hires)].model_copy(update={"id": f"hire-{number}"}))
    return Company(roles=roles[:headcount])


class Stage:
    """A floor, and optionally a view that is told about its events."""

    def __init__(self, headcount=13, view=None, name="shop"):
        self.floor = FloorState(name, company_of(headcount))
        self.view = view
        if view:
            view.set_floors([self.floor], 0)

    def emit(self, kind, /, **fields):
        event = kind(run_id="run", **fields)
        self.floor.apply(event)
        if self.view:
            self.view.on_event(event)

    def wait(self, seconds):
        for _ in range(round(seconds * 20)):
            self.view.advance(1 / 20)

    def reach(self, stage):
        self.emit(ev.RunStarted, project="shop", brief="Add sign-in", options=RunOptions())
        self.emit(ev.PipelineChosen, pipeline="product-build", stages=STAGES)
        for earlier in STAGES[: STAGES.index(stage)]:
            self.emit(ev.StageFinished, stage=earlier, status="done")
        self.emit(ev.StageStarted, stage=stage)

    def think(self, who, purpose="planning", tier="standard"):
        turn = {"turn_id": who, "employee": who}
        self.emit(ev.RoutingDecision, **turn, route=_route(tier))
        self.emit(ev.TurnStarted, **turn, stage="build", purpose=purpose, route=_route(tier), system="", prompt="")
        self.emit(ev.ModelReplied, **turn, model="box/coder", usage=Usage(), cost_usd=0.07)

    def work(self, who, activity="editing auth.py", tier="standard"):
        self.think(who, tier=tier)
        self.emit(ev.ToolStarted, turn_id=who, employee=who, call_id="1", tool="edit_file", activity=activity)

    def finish(self, who, status="done", text=""):
        turn = {"turn_id": who, "employee": who, "stage": "build", "purpose": "", "route": _route("standard")}
        self.emit(ev.TurnFinished, **turn, status=status, text=text, served_by="box/coder")

    def ask(self, who, **fields):
        self.emit(ev.Asked, key=who, employee=who, kind="approval", title="Run a command", subject="make", **fields)

    def meet(self, *who):
        self.emit(ev.MeetingChanged, participants=who)

    def say(self, who, text):
        self.emit(ev.Speech, turn_id=who, employee=who, audience=LEADS, text=text)

    def hand_off(self, who, *to):
        self.emit(ev.HandedOff, name="tasks", employee=who, to=to, text="")


def _route(tier):
    scores = {"quality": 0.5, "fitness": 0.5, "score": 0.5}
    return Route(
        model="box/coder", provider="box", tier=tier, target_tier=tier, task_class="coding", reason="", **scores
    )


def _idle(stage):
    stage.wait(1)


def _building(stage):
    stage.reach("build")
    stage.work("backend-lead", "editing auth.py", "strong")
    stage.work("backend-dev-2", "running pytest")
    stage.work("frontend-dev-1", "editing login.tsx")
    stage.work("frontend-dev-2", "reading form.css", "small")
    stage.think("qa-lead", "planning tests")
    stage.wait(1)
    stage.hand_off("cto", "qa-lead")
    stage.wait(0.6)


def _meeting(stage):
    stage.reach("debate")
    stage.work("researcher", "reading docs", "small")
    stage.meet(*LEADS)
    stage.wait(3.5)
    stage.say("backend-lead", "Keep sessions on the server. A token we cannot revoke is a bug waiting to happen.")
    stage.wait(1)


def _approval(stage):
    _building(stage)
    stage.think("platform-engineer")
    stage.ask("platform-engineer")
    stage.wait(1.7)


def _error(stage):
    _building(stage)
    stage.finish("frontend-dev-1", "failed", "the model server stopped")
    stage.view.select("frontend-dev-1")
    stage.wait(1.5)


def _close_up(stage):
    _building(stage)
    stage.think("frontend-lead", "reviewing the diff", "strong")
    stage.ask("backend-dev-1")
    stage.view.select("frontend-dev-1")
    stage.view.scene.follow("frontend-dev-1")
    stage.wait(2.1)


SCENES = {
    "idle": _idle,
    "building": _building,
    "meeting": _meeting,
    "approval": _approval,
    "error": _error,
    "close-up": _close_up,
}
