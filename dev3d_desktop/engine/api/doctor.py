"""Looks at everything that a run depends on, and names the cause and the cure of each problem."""

import asyncio
from pathlib import Path

from dev3d_desktop.domain.changes import Finding
from dev3d_desktop.domain.checks import Check
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.remedies import Remediable, Remedy
from dev3d_desktop.domain.routes import Catalog
from dev3d_desktop.engine.api.floors import Floors
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.store.floors import FloorFiles
from dev3d_desktop.workspace import git, sandbox

USABLE_WINDOW = 4096
COMFORTABLE_WINDOW = 8192


async def examine(services: Services, floors: Floors, project: Path | None) -> list[Finding]:
    findings = [
        Finding("settings", "ok", str(services.home.settings_file)),
        await _history(services),
        Finding("logs", "ok", str(services.home.logs)),
    ]
    findings += [await asyncio.to_thread(_git), await asyncio.to_thread(_sandbox)]
    findings += _servers(await services.models.refresh(), services.models.settings.discover)
    return findings + (await _floor(floors, project) if project else [])


async def _history(services: Services) -> Finding:
    try:
        state = await services.database.read(lambda db: db.execute("PRAGMA quick_check(1)").fetchone()[0])
    except UserError as error:
        return Finding("history", "problem", str(error))
    if state != "ok":
        return Finding("history", "problem", f"{services.home.database} is damaged. Move it aside to start a new one.")
    return Finding("history", "ok", str(services.home.database))


def _git() -> Finding:
    try:
        version = git.version()
    except UserError as error:
        return Finding("git", "problem", str(error))
    number = ".".join(map(str, version))
    if version < git.MIN_VERSION:
        return Finding("git", "problem", f"This is version {number}. {git.TOO_OLD}")
    return Finding("git", "ok", f"version {number}")


def _sandbox() -> Finding:
    found, why_not = sandbox.probe()
    if found:
        return Finding("sandbox", "ok", f"{found.name} confines commands")
    return Finding("sandbox", "warning", f"Commands are not confined, so each one needs your approval: {why_not}.")


def _servers(catalog: Catalog, discovers: bool) -> list[Finding]:
    usable = catalog.routable
    findings = []
    for server in catalog.servers:
        count = sum(model.provider == server.id for model in usable)
        noun = "model" if count == 1 else "models"
        text = server.problem or f"{count} usable {noun} at {server.base_url}"
        findings.append(
            Finding(server.id, ("warning" if usable else "problem") if server.problem else "ok", text, server.remedy)
        )
    findings += [
        Finding(m.id, "warning", f"Its window of {m.context:,} tokens works, but long tasks will often be summarised.")
        for m in usable
        if m.context and USABLE_WINDOW <= m.context < COMFORTABLE_WINDOW
    ]
    findings += [
        Finding(m.id, "warning", f"Its settings in config.toml apply to nothing: {m.unroutable}. Check the spelling.")
        for m in catalog.models
        if m.hindrance == "not_offered"
    ]
    if not usable:
        cure = "Start LM Studio's server (Developer tab, or `lms server start`) or `ollama serve`, with a model."
        off = "" if discovers else " Discovery is off in config.toml, so only the providers listed there are used."
        reasons = {model.unroutable for model in catalog.models if model.hindrance != "down"}
        text = f"No model can be used. {'; '.join(sorted(reasons)) + '.' if reasons else cure + off}"
        findings.append(Finding("models", "problem", text, catalog.price_remedy))
    return findings


def _check(project: Path, check: Check) -> Finding:
    if (project / check.folder).is_dir():
        return Finding("check", "ok", str(check))
    return Finding("check", "problem", f"{check}: the project has no such folder.")


async def _floor(floors: Floors, project: Path) -> list[Finding]:
    try:
        floor = await floors.open(project)
        floor.staffed_pipeline(floor.settings.pipeline)
        checks = await floors.checks(floor)
    except UserError as error:
        return [Finding("floor", "problem", str(error), error.remedy if isinstance(error, Remediable) else None)]
    unchecked = Finding("check", "warning", "None was found, so runs end unverified.", Remedy(kind="give_check"))
    faults = {name: each.staffing_fault(floor.company) for name, each in floor.pipelines.items()}
    return [
        Finding("floor", "ok", str(FloorFiles(floor.config_folder).settings)),
        *await asyncio.to_thread(lambda: [_check(floor.project, check) for check in checks] or [unchecked]),
        *(Finding(name, "warning", f"Cannot start: {fault}.") for name, fault in faults.items() if fault),
    ]
