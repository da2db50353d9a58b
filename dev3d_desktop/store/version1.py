"""Brings the events of format 1 to format 2 as they are read. What is stored is never rewritten.

Format 1 had no steps. It named each turn and snapshot by a key such as `review/2`, and logged a thread as a run. This
works on plain JSON, so that it does not change with the live types, and it must give the same result for ever: later
events refer to its steps by number.
"""

import re
from typing import Any

Json = dict[str, Any]

_STAGE_BY_KEY = {"company-build": "build", "answer": "report"}
_STAGES = "intake plan research debate workshop design architect build integrate review test report"
_ACTION_BY_PURPOSE = {
    "resolving a conflict": "resolve",
    "fixing a failed check": "repair",
    "answering the review": "answer_review",
    "working on your follow-up": "follow_up",
    "answering your follow-up": "answer_follow_up",
    "reviewing the change": "review",
    "writing tests": "write_tests",
}
_EDITING = ("build", "build_task", "resolve", "repair", "answer_review", "follow_up")
_SIGNS_OF_MOVING_ON = ("turn.started", "stage.finished", "handoff", "speech", "user.asked")


def upgrade(events: list[Json]) -> list[Json]:
    """Takes all the format 1 events of one run or thread."""
    if events[0]["run_id"].startswith("thread-"):
        return _upgrade_thread(events)
    return _RunUpgrade(events).upgraded()


def _upgrade_thread(events: list[Json]) -> list[Json]:
    opening, *rest = events
    upgraded = []
    messages = 0
    for event in rest:
        if event["type"] == "run.resumed":
            messages += 1
            thread = {"project": opening["project"], "employee": opening["brief"], "demo": opening["demo"]}
            event |= thread | {"type": "thread.message", "text": event["follow_up"], "turn_id": f"chat-{messages}"}
        elif event["type"] == "turn.started":
            event["words_heard"] = messages
        upgraded.append(event)
    return upgraded


class _RunUpgrade:
    """Puts a step around each turn and merge. A step whose work was not saved stays open, so the run goes on in it."""

    def __init__(self, events: list[Json]) -> None:
        self._events = events
        self._saved = {event["key"]: event["tree"] for event in events if event["type"] == "work.saved"}
        self._upgraded: list[Json] = []
        self._now = events[0]
        self._steps = 0
        self._open: dict[str, Json] = {}
        """The `step.started` of each open step, by its turn."""
        self._written: dict[str, list[str]] = {}
        self._conflicts: dict[str, Json] = {}
        """By task: what its last merge left."""
        self._questions: set[str] = set()
        self._words = 1
        self._tree = ""
        self._head = ""
        self._logged_head = ""
        self._has_unmerged_tasks = False

    def upgraded(self) -> list[Json]:
        for position, event in enumerate(self._events):
            self._now = event
            self._count_words(event)
            if event["type"] == "work.saved":
                self._on_work_saved(event)
                continue
            if event["type"] == "turn.started":
                self._start_turn(event)
            elif event["type"] == "run.finished" and self._head != self._logged_head:
                self._add("work.saved", key="head", tree=self._logged_head)
                self._head = self._logged_head
            self._upgraded.append(event)
            if event["type"] == "model.replied":
                paths = [call["arguments"].get("path") for call in event["calls"] if call["name"].endswith("_file")]
                self._written.setdefault(event["turn_id"], []).extend(path for path in paths if isinstance(path, str))
            elif event["type"] == "turn.finished":
                self._finish_turn(event, self._events[position + 1 :])
            elif event["type"] == "run.resumed" and (event["follow_up"] or event["onto"]):
                self._open.clear()
                self._tree = self._head
                self._has_unmerged_tasks = False
        self._keep_the_head()
        return self._upgraded

    def _count_words(self, event: Json) -> None:
        kind = event["type"]
        if kind == "user.asked" and event["kind"] == "question":
            self._questions.add(event["key"])
        elif self._is_users_words(event):
            self._words += 1
        elif kind == "turn.started" or (kind == "turn.nudged" and event["cause"] == "steer"):
            event["words_heard"] = self._words

    def _is_users_words(self, event: Json) -> bool:
        if event["type"] == "user.answered":
            return event["key"] in self._questions
        return event["type"] == "run.steered" or bool(event.get("follow_up"))

    def _on_work_saved(self, event: Json) -> None:
        key = event["key"]
        if key in ("base", "head", "accepted"):
            self._upgraded.append(event)
            if key == "head" or not self._tree:
                self._head = event["tree"]
                self._logged_head = event["tree"]
            self._tree = self._tree or event["tree"]
        elif key.endswith(("/clean", "/afresh")):
            self._tree = event["tree"]
        elif move := re.fullmatch(r"(follow-up-\d+)/(merge/conflict|moved)", key):
            if event["conflicts"] or f"{move[1]}/merge/conflict" not in self._saved:
                self._add_merge(None, {"kind": "move_onto", "old_base": self._saved[f"{move[1]}/from"]}, "")
        elif merge := re.fullmatch(r"build/task/([^/]+)/(?:start|after/([^/]+)/conflict)", key):
            self._add_merge("build", {"kind": "merge", "task": merge[1]}, merge[2] or "")
            self._has_unmerged_tasks = True
        elif merge := re.fullmatch(r"integrate(?:/([^/]+)/conflict)?", key):
            self._add_merge("integrate", {"kind": "merge"}, merge[1] or "")
            self._has_unmerged_tasks = False

    def _add_merge(self, stage: str | None, action: Json, stopped_at: str) -> None:
        conflicts = self._now["conflicts"]
        self._conflicts[action.get("task", "")] = {"conflicts": conflicts, "with_task": stopped_at}
        result = {"tree": self._now["tree"], "conflicts": conflicts, "stopped_at": stopped_at}
        self._finish(self._start(stage, action, self._tree), result)

    def _start_turn(self, turn: Json) -> None:
        key = turn["turn_id"]
        first = re.sub(r"^follow-up-\d+/?", "", key).partition("/")[0]
        first = _STAGE_BY_KEY.get(first, first)
        stage = first if first in _STAGES.split() else None
        action = self._action_of(turn, stage)
        if action["kind"] == "build_task":
            tree = self._saved[f"{key}/start"]
        else:
            tree = self._saved.get(f"{key}/conflict", self._tree)
        self._open[key] = self._start(stage, action, tree, key)

    def _action_of(self, turn: Json, stage: str | None) -> Json:
        key = turn["turn_id"]
        task = key.split("/")[2] if key.startswith("build/task/") else ""
        who = {"employee": turn["employee"], "follows": turn["follows"], "task": task}
        kind = _ACTION_BY_PURPOSE.get(turn["purpose"], "lead")
        if kind == "resolve":
            return {"kind": kind, **who, **self._conflicts[task]}
        if task:
            return {"kind": "build_task", **who}
        if stage == "build":
            return {"kind": "build", "way": self._way_of(turn), **who}
        if turn["purpose"].startswith("speaking in"):
            return {"kind": "speak", **who}
        return {"kind": kind, **who}

    def _way_of(self, attempt: Json) -> str:
        if f"{attempt['turn_id']}/clean" in self._saved:
            return "next_rung"
        if f"{attempt['turn_id']}/afresh" in self._saved:
            return "afresh"
        return "repair" if attempt["follows"] else "first"

    def _finish_turn(self, turn: Json, later: list[Json]) -> None:
        key = turn["turn_id"]
        kind = self._open[key]["action"]["kind"]
        result: Json = {"tree": self._tree}
        if kind in _EDITING or kind == "write_tests":
            saved_as = f"{key}/done" if kind == "write_tests" else key
            if saved_as not in self._saved:
                return
            result = {"tree": self._saved[saved_as], "files": self._written.get(key, [])}
        elif not any(event["type"] in _SIGNS_OF_MOVING_ON for event in later):
            return
        if turn["status"] != "done":
            result["failure"] = turn["text"]
        elif kind == "review" and turn["data"]["verdict"] == "changes":
            authors: list[str] = next((event["to"] for event in later if event["type"] == "handoff"), [])
            findings = [f"{each['file']}: {each['problem']}" for each in turn["data"]["findings"]]
            result["findings"] = dict.fromkeys(authors, findings)
        self._finish(self._open.pop(key), result)

    def _keep_the_head(self) -> None:
        """Whatever the diff showed beyond the finished steps' work is kept, as a hand edit if no step will take it."""
        outcomes = [event for event in self._events if event["type"] in ("run.finished", "run.resumed")]
        if outcomes and outcomes[-1].get("status") in ("done", "failed"):
            return
        is_being_edited = any(step["action"]["kind"] in _EDITING for step in self._open.values())
        if self._head != self._tree and not is_being_edited and not self._has_unmerged_tasks:
            self._finish(self._start(None, {"kind": "hand_edit"}, self._tree), {"tree": self._head})

    def _start(self, stage: str | None, action: Json, tree: str, turn_id: str = "") -> Json:
        self._steps += 1
        return self._add("step.started", step=self._steps, stage=stage, action=action, tree=tree, turn_id=turn_id)

    def _finish(self, started: Json, result: Json) -> None:
        self._add(
            "step.finished", step=started["step"], status="failed" if "failure" in result else "done", result=result
        )
        if not started["action"].get("task"):
            self._tree = result["tree"]
            self._head = result["tree"]

    def _add(self, kind: str, **fields: object) -> Json:
        event = {"type": kind, "run_id": self._now["run_id"], "at": self._now["at"], **fields}
        self._upgraded.append(event)
        return event
