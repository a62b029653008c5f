"""The comparator of two slots' plans.

Invariants:
- It is exact: there is no similarity, and no model settles a mismatch.
- Plans agree when they take the same actions, in the same order, on the same resolved targets, with the same texts and
  values. How a target is spelled, and whether one action is split over adjacent steps, make no difference.
"""

from itertools import groupby

from irisgate.actions.plan import Plan, Resolution, Resolved, Step

_RESOLVED_ARGUMENTS = {"path", "source", "destination", "exclude", "older_than_days"}
# These give another result when their steps change places.
_ORDERED = {"write_file", "append_file", "replace_text", "set_key"}

_Effects = list[tuple[str, list[str]]]


def mismatch(first: Plan, first_targets: Resolution, second: Plan, second_targets: Resolution) -> str | None:
    """What the plans differ in, or None if they agree."""
    one, other = _effects(first, first_targets), _effects(second, second_targets)
    if (first.intent == "destructive") != (second.intent == "destructive"):
        return "intent"
    if [action for action, _ in one] != [action for action, _ in other]:
        return "actions"
    return None if one == other else "targets or values"


def _effects(plan: Plan, resolution: Resolution) -> _Effects:
    effects: _Effects = []
    for action, steps in groupby(zip(plan.steps, resolution.steps, strict=True), key=lambda both: both[0].action):
        each = [effect for step, resolved in steps for effect in _spelled_out(step, resolved)]
        effects.append((action, each if action in _ORDERED else sorted(each)))
    return effects


def _spelled_out(step: Step, resolved: Resolved) -> list[str]:
    if not resolved.targets:
        return [repr(sorted(step.args.items()))]
    rest = sorted((name, value) for name, value in step.args.items() if name not in _RESOLVED_ARGUMENTS)
    return [repr((target.path, target.destination, rest)) for target in resolved.targets]
