"""Hiring, editing and letting go."""

from collections.abc import Sequence
from itertools import count
from typing import get_args

from PySide6.QtWidgets import QCheckBox, QWidget

from dev3d_desktop.domain.company import Company, Grant, Role, Seniority
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.routes import TIERS
from dev3d_desktop.domain.stages import TURN_KINDS
from dev3d_desktop.ui.dialogs.route import reason_html
from dev3d_desktop.ui.kit import markup
from dev3d_desktop.ui.kit.cards import Card, CardView
from dev3d_desktop.ui.kit.forms import Form, as_options, edited, validated
from dev3d_desktop.ui.kit.layouts import MARGIN, column, row
from dev3d_desktop.ui.kit.sheets import Sheet, confirm
from dev3d_desktop.ui.kit.widgets import Choice, label, say
from dev3d_desktop.ui.model.open_floor import OpenFloor
from dev3d_desktop.ui.model.workbench import Workbench

_GRANTS: dict[Grant, str] = {"write": "Write files", "shell": "Run commands", "fetch": "Fetch pages"}


async def hire(parent: QWidget, bench: Workbench, opened: OpenFloor) -> None:
    shipped = await bench.engine.floors.role_templates()
    taken = opened.floor.company.by_id
    templates = {role.id: role for role in (*shipped.roles, *opened.floor.templates)}
    form = Form({"template": "backend-dev-1"})
    form.choice("template", "Template", [(role.id, f"{role.title} ({role.id})") for role in templates.values()])

    async def go_on() -> None:
        template = templates[form.values["template"]]
        stem = template.id.rstrip("-0123456789")
        free_id = next(each for number in count(2) if (each := f"{stem}-{number}") not in taken)
        role = edited(template, {"id": free_id if template.id in taken else template.id, "name": "New hire"})
        await edit(parent, bench, opened, role)

    Sheet(parent, bench.tasks, "Hire someone").present(column(form), "Next", go_on)


async def edit(parent: QWidget, bench: Workbench, opened: OpenFloor, role: Role) -> None:
    entries = (await bench.engine.extensions.overview(opened.floor)).entries
    RoleSheet(parent, bench, opened, role, [each.id for each in entries if each.kind == "skill" and each.enabled])


async def let_go(parent: QWidget, bench: Workbench, opened: OpenFloor, leaver: Role) -> None:
    stayers = [role for role in opened.floor.company.roles if role.id != leaver.id]
    if not stayers:
        raise UserError("A floor needs at least one person.")
    moved = [
        edited(role, {"reports_to": leaver.reports_to}) if role.reports_to == leaver.id else role for role in stayers
    ]
    company = validated(Company, {"roles": moved})
    text = f"Their history stays, and whoever reports to them moves up.\n\n{_unstaffed(opened.floor, company)}".strip()
    confirm(parent, bench.tasks, f"Let {leaver.name} go?", text, "Let go", lambda: _save(bench, opened, company))


class RoleSheet(Sheet):
    """Edits one role, and previews where its turns would be routed."""

    def __init__(self, parent: QWidget, bench: Workbench, opened: OpenFloor, role: Role, skills: Sequence[str]) -> None:
        roles = opened.floor.company.roles
        is_new = role.id not in opened.floor.company.by_id
        super().__init__(parent, bench.tasks, f"Hire a {role.title}" if is_new else f"Edit {role.name}", 880)
        self._bench = bench
        self._opened = opened
        self._role = role
        self._others = [each for each in roles if each.id != role.id]
        self.who = self._who_form(roles)
        self.grants = {grant: QCheckBox(title) for grant, title in _GRANTS.items()}
        for grant, box in self.grants.items():
            box.setChecked(grant in role.grants)
        self.policy = self._policy_form()
        self.skills = Form({"skills": role.skills})
        self.skills.ticks("skills", "Skills always given", skills)
        self.skills.note(
            "Other skills come with the tasks that they fit. MCP tools are granted under Floor > Extensions."
        )
        self.stage = Choice("Stage to preview", [(kind, f"{kind} turn") for kind in TURN_KINDS])
        self.stage.choose("build" if "write" in role.grants else "chat")
        self.preview = CardView("The route that this policy gives")
        self.warning = label(look="warn", wrap=True)
        previewed = row(label("The route now, for a", "heading"), self.stage, grow=self.stage)
        left = column(self.who, row(*self.grants.values(), None), 6, previewed, self.preview, grow=self.preview)
        halves = row(left, column(self.policy, self.skills, None), gap=2 * MARGIN)
        for half in (0, 1):
            halves.setStretch(half, 1)
        self.resize(920, 620)
        self.present(column(halves, self.warning, grow=halves), "Hire" if is_new else "Save", self._save)
        self.warning.hide()
        for signal in (
            self.who.changed,
            self.policy.changed,
            self.stage.activated,
            *(b.toggled for b in self.grants.values()),
        ):
            signal.connect(lambda *_: self.attempt(self._look_ahead()))
        self.attempt(self._look_ahead())

    def _who_form(self, roles: Sequence[Role]) -> Form:
        ids = [each.id for each in roles]
        place = ids.index(self._role.id) if self._role.id in ids else len(ids)
        form = Form({**self._role.model_dump(), "after": ids[place - 1] if place else ""})
        people = [(each.id, each.name) for each in self._others]
        form.text("name", "Name", blank="").selectAll()
        form.text("title", "Title", blank="")
        form.choice("reports_to", "Manager", [("", "nobody"), *people])
        form.text("department", "Department", "a new name gets a pod of its own")
        form.choice("after", "Seated after", [("", "nobody: first"), *people])
        form.choice("seniority", "Seniority", as_options(get_args(get_args(Seniority)[0])))
        form.text("voice", "Voice", "how they think and speak", blank="").setCursorPosition(0)
        return form

    def _policy_form(self) -> Form:
        policy = self._role.policy
        catalog = self._bench.catalog
        by_task = [f"{task} = {tier}" for task, tier in policy.by_task_class.items()]
        form = Form({**policy.model_dump(), "by_task_class": by_task})
        form.choice("default_tier", "Usual tier", as_options(TIERS))
        form.choice("min_tier", "Lowest tier", as_options(TIERS))
        form.choice("max_tier", "Highest tier", as_options(TIERS))
        form.lines("by_task_class", "By task", "coding = strong", height=64)
        form.text("escalate_at_complexity", "Escalate at", "a complexity from 0 to 1")
        form.choice("escalate_to", "Escalate to", as_options(TIERS, "never"))
        models = [policy.preferred_model_id, *(model.id for model in (catalog.models if catalog else ()))]
        form.choice("preferred_model_id", "Preferred model", as_options(filter(None, dict.fromkeys(models)), "none"))
        form.text("max_output_tokens", "Output tokens")
        form.flag("pin", "Posture and complexity do not move it")
        return form

    def _read(self) -> tuple[Role, Company]:
        who = self.who.values
        policy = self.policy.values
        pairs = [line.partition("=") for line in policy["by_task_class"]]
        policy["by_task_class"] = {task.strip(): tier for task, _, tier in pairs}
        after = who.pop("after")
        grants = [grant for grant, box in self.grants.items() if box.isChecked()]
        role = edited(self._role, {**who, **self.skills.values, "grants": grants, "policy": policy})
        place = next((at for at, each in enumerate(self._others, 1) if each.id == after), 0)
        return role, validated(Company, {"roles": [*self._others[:place], role, *self._others[place:]]})

    async def _look_ahead(self) -> None:
        role, company = self._read()
        say(self.warning, _unstaffed(self._opened.floor, company))
        try:
            route = await self._bench.engine.insights.preview(self._opened.floor, role, self.stage.currentData(), "")
            shown = markup.line(markup.text(route.model, bold=True), markup.faint(route.tier)) + reason_html(route)
        except UserError as refusal:
            shown = markup.line(markup.faint(str(refusal)))
        self.preview.display([Card("route", shown)])

    async def _save(self) -> None:
        role, company = self._read()
        await _save(self._bench, self._opened, company)
        self._bench.select(role.id)


async def _save(bench: Workbench, opened: OpenFloor, company: Company) -> None:
    await bench.change_floor(opened, bench.engine.floors.save_company(opened.floor, company))


def _unstaffed(floor: Floor, company: Company) -> str:
    """What this company could no longer run, in words."""
    working = [pipeline for pipeline in floor.pipelines.values() if not pipeline.staffing_fault(floor.company)]
    faults = [(pipeline.id, pipeline.staffing_fault(company)) for pipeline in working]
    return "\n".join(f"The {name} pipeline could no longer start: {fault}." for name, fault in faults if fault)
