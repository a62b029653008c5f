"""The programs that can be proved harmless, each with the rule for its arguments."""

import re

from irisgate.actions.commands.arguments import Output
from irisgate.actions.commands.call import Call, Rule
from irisgate.actions.commands.readers import archives, awk, filters, find, git, harmless, search, sed, system, wrappers
from irisgate.actions.commands.readers.probes import is_probe
from irisgate.actions.commands.syntax import require

_RULES: dict[str, Rule] = {
    name: rule
    for module in (archives, awk, filters, find, git, harmless, search, sed, system, wrappers)
    for names, rule in module.RULES.items()
    for name in names.split()
}


def prove(call: Call) -> Output | None:
    call = call._replace(program=re.sub(r"\A(?:/usr)?/bin/", "", call.program))
    if is_probe(call):
        return None
    require(call.program in _RULES)
    return _RULES[call.program](call)
