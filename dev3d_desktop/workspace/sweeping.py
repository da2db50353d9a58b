"""Frees the snapshots in a project's store that no run needs any more."""

import os
import tempfile
from collections.abc import Iterable, Set
from pathlib import Path

from dev3d_desktop.workspace.folders import remove_folder
from dev3d_desktop.workspace.snapshot import REMEMBERED_INDEX
from dev3d_desktop.workspace.trees import Trees

WORTH_REPACKING = 0.25
"""The share of a pack's bytes that has to be unneeded."""


def sweep(trees: Trees, needed: Iterable[str], run_objects: Iterable[Path]) -> None:
    """Nothing else may be using the store. The newest snapshot stays, because it makes the next one quick."""
    roots = list(needed)
    if (trees.store / REMEMBERED_INDEX).exists():
        roots.append(trees.git("write-tree", index=trees.store / REMEMBERED_INDEX).decode().strip())
    kept = _reachable(trees, roots, run_objects)
    objects = trees.store / "objects"
    for loose in objects.glob("??/*"):
        if loose.parent.name + loose.name not in kept:
            _remove(loose)
    for pack_index in list(objects.glob("pack/*.idx")):
        _shrink(trees, pack_index, kept)
    for scratch in trees.store.glob("tmp*"):  # left by a crash
        remove_folder(scratch)


def _reachable(trees: Trees, roots: list[str], run_objects: Iterable[Path]) -> set[str]:
    with tempfile.TemporaryDirectory(dir=trees.store) as scratch:
        folders = [trees.store / "objects", *filter(Path.is_dir, run_objects)]
        alternates = Path(scratch, "info", "alternates")
        alternates.parent.mkdir()
        alternates.write_bytes(b"".join(os.fsencode(os.path.relpath(each, scratch)) + b"\n" for each in folders))
        listing = ("rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin")
        return set(Trees(trees.store, Path(scratch)).git(*listing, stdin="\n".join(roots).encode()).decode().split())


def _shrink(trees: Trees, pack_index: Path, kept: Set[str]) -> None:
    rows = [line.split() for line in trees.git("show-index", stdin=pack_index.read_bytes()).decode().splitlines()]
    starts = sorted((int(row[0]), row[1]) for row in rows)
    total = pack_index.with_suffix(".pack").stat().st_size
    ends = [start for start, _ in starts[1:]] + [total]
    unneeded = sum(end - start for (start, name), end in zip(starts, ends, strict=True) if name not in kept)
    if unneeded < WORTH_REPACKING * total:
        return
    if wanted := [name for _, name in starts if name in kept]:
        trees.git(
            "pack-objects",
            "-q",
            "--window=0",
            str(pack_index.with_name("pack")),
            stdin="\n".join([*wanted, ""]).encode(),
        )
    _remove(pack_index)  # first, since git cannot use an index without its pack
    for rest in pack_index.parent.glob(f"{pack_index.stem}.*"):
        _remove(rest)


def _remove(file: Path) -> None:
    file.chmod(0o600)  # Windows does not delete what is read-only
    file.unlink()
