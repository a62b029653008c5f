"""The decision engine.

Invariants:
- The verdict is the strictest of all the rules that fire, and each of them is named.
- No change of state proceeds without a person.
- What the dry run finds only adds rules, so it can only tighten a verdict.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from irisgate.actions.facts import Facts
from irisgate.actions.interpret import Interpretation
from irisgate.actions.plan import Refusal
from irisgate.frozen import Frozen

Verdict = Literal["proceed", "confirm", "deny"]
_STRICTNESS: tuple[Verdict, ...] = ("proceed", "confirm", "deny")

_SECRET = re.compile(
    r"(?:^|/)(?:\.env(?:\.(?!example|sample)[^/]*)?|[^/]*\.(?:env|pem|key|p12|pfx|kdbx)|id_(?:rsa|dsa|ecdsa|ed25519)"
    r"|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials|\.?(?:secrets?|credentials|passwords?)(?:\.\w+)?"
    r"|\.ssh|\.aws|\.gnupg|\.kube|\.docker)(?:/|$)",
    re.I,
)
_CONFIGURATION = re.compile(
    r"(?:^|/)(?:\.git|\.github|\.config|\.\w*rc|\.\w*profile|\.gitconfig|(?:config|settings)(?:\.\w+)?"
    r"|[^/]*\.(?:toml|ini|cfg|conf|ya?ml))(?:/|$)",
    re.I,
)


class Decision(Frozen):
    verdict: Verdict
    rules: tuple[str, ...]


def is_secret(path: str) -> bool:
    return _SECRET.search(path) is not None


def denial(*rules: str) -> Decision:
    return Decision(verdict="deny", rules=tuple(dict.fromkeys(rules)))


def decide(facts: Facts, interpretation: Interpretation, refusals: Sequence[Refusal], paths: Sequence[str]) -> Decision:
    """`paths` are all that the plan reads or changes."""
    rules: list[tuple[str, Verdict, bool]] = [
        ("unknown_action", "deny", bool(facts.unknown_actions)),
        ("delete", "confirm", facts.delete),
        ("implicit_destructive", "confirm", interpretation.implicit_destructive),
        ("multi_step", "confirm", facts.multi_step and facts.state_change),
        ("state_change", "confirm", facts.write),
        ("read_only", "proceed", not facts.state_change),
    ]
    fired = _strictest((name, verdict) for name, verdict, fires in rules if fires)
    return tighten(fired, refusals, touched=paths, changed=paths if facts.state_change else ())


def tighten(
    decision: Decision,
    refusals: Sequence[Refusal],
    touched: Sequence[str],
    changed: Sequence[str],
    *,
    overwrites: bool = False,
) -> Decision:
    rules: list[tuple[str, Verdict, bool]] = [
        ("secrets", "confirm", any(map(is_secret, touched))),
        ("configuration", "confirm", any(map(_CONFIGURATION.search, changed))),
        ("overwrite", "confirm", overwrites),
    ]
    rules += [(refusal.rule, "deny", True) for refusal in refusals]
    kept = [(name, decision.verdict) for name in decision.rules]
    return _strictest([*kept, *((name, verdict) for name, verdict, fires in rules if fires)])


def _strictest(fired: Iterable[tuple[str, Verdict]]) -> Decision:
    verdicts = dict(fired)
    return Decision(verdict=max(verdicts.values(), key=_STRICTNESS.index), rules=tuple(verdicts))
