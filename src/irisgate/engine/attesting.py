"""What a third party is given, and how they check it: checkpoints, exports and `verify`."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from irisgate.engine.core import Engine
from irisgate.errors import LedgerError, UsageError
from irisgate.frozen import Frozen, printable
from irisgate.ledger import bundle, signing
from irisgate.ledger.chain import Verification
from irisgate.ledger.entry import Entry, Erased, Excerpt
from irisgate.ledger.files import read_json, write_whole
from irisgate.ledger.signing import Checkpoint


class Disclosed(Frozen):
    """A `document` in full, the `diff` of a file that changes, or the `output` of a step."""

    kind: str
    name: str
    characters: int


class Export(Frozen):
    """`others` counts the envelopes of other runs, which show their kind, actor and time. `signer` is the key's id."""

    run_id: str
    path: str
    entries: int
    others: int
    discloses: tuple[Disclosed, ...]
    signer: str
    public_key: str


def checkpoint(engine: Engine, path: Path | None) -> Checkpoint:
    """Only a ledger that verifies is signed."""
    checkpoints = engine.ledger.checkpoints
    found = checkpoints.verify()
    if not found.intact:
        raise LedgerError("The ledger does not verify, so it is not signed. Run `iris verify`.")
    signed = checkpoints.advance((found.entries, found.head))
    if path:
        _save(path, signed.model_dump_json(indent=2).encode() + b"\n")
    return signed


def bundled(engine: Engine, run_id: str, reach: Path | None = None) -> tuple[bundle.Bundle, bytes]:
    """A run as a signed export, and the bytes of its file."""
    state, ledger = engine.state(run_id), engine.ledger
    if state.erased:
        raise Erased(state.run_id)
    made = bundle.make(engine.store, ledger.checkpoints, ledger.signer, state.run_id, _checkpoint(reach))
    data = made.model_dump_json(indent=1).encode()
    if len(data) > bundle.MAX_BYTES:
        raise UsageError(f"The run is larger than the limit of {bundle.MAX_BYTES // 10**6:,} MB for an export.")
    return made, data


def export(engine: Engine, run_id: str, path: Path, reach: Path | None) -> Export:
    made, data = bundled(engine, run_id, reach)
    _save(path, data)
    return Export(
        run_id=made.seal.run_id,
        path=printable(str(path)),
        entries=len(run := made.run),
        others=len(made.entries) - len(run),
        discloses=tuple(dict.fromkeys(_disclosed(run))),
        signer=signing.key_id(made.seal.key),
        public_key=str(engine.ledger.signer.public),
    )


def _save(path: Path, data: bytes) -> None:
    """It replaces no file: an earlier checkpoint or export is evidence."""
    try:
        if not path.parent.is_dir():
            raise UsageError(f"There is no folder {path.parent} for {path.name}. Create it, or name another.")
        write_whole(path, data, replace=False)
    except FileExistsError as error:
        raise UsageError(f"{path} exists already. Name a new file.") from error
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Check the folder and the free space.") from error


def verify(engine: Engine, export: Path | None, key: Path | None, checkpoint: Path | None) -> Verification:
    """An export is verified by itself, with no ledger."""
    signer, given = signing.read_key(key) if key else None, _checkpoint(checkpoint)
    if export:
        return bundle.verify(bundle.read(export), signer, given)
    return engine.ledger.checkpoints.verify(signer, given)


def is_export(given: str) -> bool:
    """Whether it is a path, and not the id of a run."""
    return os.path.isfile(given) or any(mark in given for mark in "./\\")


def opened(engine: Engine, export: Path, key: Path | None) -> tuple[Engine, str, str | None]:
    """An engine that reads the exported run, the run's id, and the signer if that was checked."""
    found = bundle.verify(read := bundle.read(export), signing.read_key(key) if key else None, None)
    if not found.intact:
        cause = f"Entry {found.damage.position:,}: {found.damage.reason}." if found.damage else found.problem
        raise LedgerError(f"{export} does not verify. {cause}")
    return engine.reading(Excerpt(read.run)), read.seal.run_id, found.signer


def _checkpoint(path: Path | None) -> Checkpoint | None:
    return read_json(path, Checkpoint, "checkpoint") if path else None


def _disclosed(run: Sequence[Entry]) -> Iterator[Disclosed]:
    for entry in run:
        if (kind := entry.envelope.kind) == "value.source":
            document = entry.content
            yield Disclosed(kind="document", name=document["name"], characters=len(document["text"]))
        elif kind in {"value.dry_run", "value.outputs", "value.perform"}:
            content = entry.content
            for change in content.get("changes", ()):
                if diff := change.get("diff"):
                    yield Disclosed(kind="diff", name=change["path"], characters=len(diff))
            for output in (*content.get("outputs", ()), *content.get("printed", ())):
                yield Disclosed(
                    kind="output", name=f"{output['action']} {output['path']}", characters=len(output["text"])
                )
