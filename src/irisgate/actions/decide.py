"""The decision engine.

Invariants:
- The verdict is the strictest of all the rules that fire, and each of them is named.
- No change of state proceeds without a person.
- The router's confidence can only add a rule, and memory has no way in.
- What the dry run finds only adds rules, so it can only tighten a verdict.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from irisgate.actions.facts import Facts
from irisgate.actions.interpret import Interpretation
from irisgate.actions.plan import Refusal, Resolution
from irisgate.actions.sensitive import is_configuration, is_secret
from irisgate.frozen import Frozen

SURE = 0.7

Verdict = Literal["proceed", "confirm", "deny"]
_STRICTNESS: tuple[Verdict, ...] = ("proceed", "confirm", "deny")


class Decision(Frozen):
    verdict: Verdict
    rules: tuple[str, ...]


def denial(*rules: str) -> Decision:
    return Decision(verdict="deny", rules=tuple(dict.fromkeys(rules)))


@dataclass(frozen=True)
class Rights:
    """What the source of a request may do, and whether a command may leave the sandbox."""

    granted: Collection[str]
    on_host: bool


@dataclass(frozen=True)
class Findings:
    """What is known of a plan's effect. `touched` is all that it reads or changes.

    It may be `configuration` for another reason than the names of what it changes.
    """

    refusals: Sequence[Refusal] = ()
    touched: Sequence[str] = ()
    changed: Sequence[str] = ()
    overwrites: bool = False
    deletes: bool = False
    undoable: bool = True
    configuration: bool = False


def decide(
    facts: Facts,
    interpretation: Interpretation,
    resolution: Resolution,
    rights: Rights,
    confidence: float | None = None,
) -> Decision:
    """`confidence` is the router's, if one took the message for a request."""
    needs = {"read": facts.read, "write": facts.write, "delete": facts.delete, "run": facts.shell}
    rules: list[tuple[str, Verdict, bool]] = [
        ("unknown_action", "deny", bool(facts.unknown_actions)),
        ("capability", "deny", any(needed and name not in rights.granted for name, needed in needs.items())),
        ("on_host_forbidden", "deny", facts.on_host and not rights.on_host),
        ("irreversible", "confirm", bool(facts.irreversible)),
        ("delete", "confirm", facts.delete),
        ("implicit_destructive", "confirm", interpretation.implicit_destructive),
        ("multi_step", "confirm", facts.multi_step and facts.state_change),
        ("low_confidence", "confirm", facts.state_change and confidence is not None and not confidence >= SURE),
        ("state_change", "confirm", facts.write),
        ("read_only", "proceed", not facts.state_change),
    ]
    fired = _strictest((name, verdict) for name, verdict, fires in rules if fires)
    paths = resolution.paths
    changed = paths if facts.state_change else []
    # Git's records are routine for git to write, and not for a step that names them.
    in_git = any(".git" in path.casefold().split("/") for path in changed)
    return tighten(fired, Findings(resolution.refusals, paths, changed, configuration=in_git), rights)


def tighten(decision: Decision, found: Findings, rights: Rights) -> Decision:
    rules: list[tuple[str, Verdict, bool]] = [
        ("secrets", "confirm", any(map(is_secret, found.touched))),
        ("configuration", "confirm", found.configuration or any(map(is_configuration, found.changed))),
        ("overwrite", "confirm", found.overwrites),
        ("delete", "confirm", found.deletes),
        ("irreversible", "confirm", not found.undoable),
        ("capability", "deny", found.deletes and "delete" not in rights.granted),
    ]
    rules += [(refusal.rule, "deny", True) for refusal in found.refusals]
    kept = [(name, decision.verdict) for name in decision.rules]
    return _strictest([*kept, *((name, verdict) for name, verdict, fires in rules if fires)])


def _strictest(fired: Iterable[tuple[str, Verdict]]) -> Decision:
    fired = list(fired)
    return Decision(verdict=max((verdict for _, verdict in fired), key=_STRICTNESS.index), rules=tuple(dict(fired)))
