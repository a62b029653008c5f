"""The tools that a plan can name."""

from typing import Any

from irisgate.actions.plan import Category, Traits
from irisgate.actions.tools import arranging, editing, reading
from irisgate.actions.tools.tool import OnPath, Tool


def _traits(category: Category, description: str, *, idempotent: bool = True) -> Traits:
    return Traits(category=category, description=description, idempotent=idempotent)


TOOLS: dict[str, Tool[Any]] = {
    "read_file": Tool(_traits("read", "show a file"), OnPath, reading.existing, reading.read_file),
    "list_dir": Tool(_traits("read", "list a folder"), OnPath, reading.existing, reading.list_dir),
    "find_files": Tool(_traits("read", "find files"), reading.Find, reading.existing, reading.find_files),
    "search": Tool(_traits("read", "look for text in files"), reading.Search, reading.existing, reading.search),
    "write_file": Tool(_traits("write", "write a whole file"), editing.Write, editing.one_file, editing.write_file),
    "append_file": Tool(
        _traits("write", "add lines to a file", idempotent=False),
        editing.Write,
        editing.one_or_more,
        editing.append_file,
    ),
    "replace_text": Tool(
        _traits("write", "replace text in files", idempotent=False),
        editing.Replace,
        editing.files,
        editing.replace_text,
    ),
    "set_key": Tool(_traits("write", "set a value by its key"), editing.SetKey, editing.files, editing.set_key),
    "move": Tool(
        _traits("write", "move or rename", idempotent=False), arranging.Transfer, arranging.moves, arranging.move
    ),
    "copy": Tool(_traits("write", "copy"), arranging.Transfer, arranging.copies, arranging.copy),
    "make_dir": Tool(_traits("write", "make a folder"), OnPath, editing.one_file, arranging.make_dir),
    "delete": Tool(_traits("delete", "delete"), arranging.Delete, arranging.doomed, arranging.delete),
}

TRAITS = {name: tool.traits for name, tool in TOOLS.items()}
