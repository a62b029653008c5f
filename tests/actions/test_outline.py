"""What code makes of a request before a model sees it, and which of a model's plans it then lets through."""

import pytest
from support import fill, plan

from irisgate.actions.request.listing import listing
from irisgate.actions.request.outline import outline
from irisgate.actions.workspace import Workspace

FILES = {
    "shopping list.txt": "eggs\nmilk\n",
    "essay.md": "Written in Porto.\n",
    "essay.md.bak": "",
    "list.txt": "",
    "app.json": '{"fontSize": 12, "server": {"port": 80, "debug": true}}',
    "notices/water shutoff.txt": "Tuesday\n",
    "out/a.csv": "",
    "out/b.csv": "",
    "out/keep.txt": "",
    "home/notes.md": "",
    "work/notes.md": "",
    "todo.md": "rent 900\n",
    "files.txt": "",
    "bills/gas-01.pdf": "",
    "bills/gas-02.pdf": "",
    "bills/luz_enero.pdf": "",
}
SHOPPING = "shopping list.txt"


@pytest.fixture
def folder(tmp_path):
    return fill(tmp_path / "folder", FILES)


def outlined(request, folder):
    """Each step as its action and values, where the outline leaves no choice."""
    slots = outline(request, listing(request, Workspace(folder)))
    return [(option.action, *(value for (value,) in option.arguments.values())) for (option,) in slots]


@pytest.mark.parametrize(
    ("words", "steps"),
    [
        ("list the out folder", [("list_dir", "out")]),
        ("remind me what the water notice says", [("read_file", "notices/water shutoff.txt")]),
        ("Which files mention 'Porto'?", [("search", ".", "Porto")]),
        ("Delete everything in out except keep.txt", [("delete", "out/*", ["keep.txt"])]),
        ("rm list.txt essay.md", [("delete", "list.txt"), ("delete", "essay.md")]),
        ("Borra el notes.md de work", [("delete", "work/notes.md")]),
        ("take milk off the shopping list", [("replace_text", SHOPPING, "milk\n", "")]),
        ("add to list.txt: delete the spare keys", [("append_file", "list.txt", "delete the spare keys")]),
        ("Create door sign.txt with the text 'Shut'", [("write_file", "door sign.txt", "Shut")]),
        ("Borra todo lo que hay en out menos keep.txt", [("delete", "out/*", ["keep.txt"])]),
        ("delete list.txt, keep the other one", [("delete", "list.txt")]),
        ("In out, delete anything that isn't a csv", [("delete", "out/*", ["*.csv"])]),
        ("delete the md files in home and work", [("delete", "home/*.md"), ("delete", "work/*.md")]),
        ("add two lines to todo: first 'a', then 'b'", [("append_file", "todo.md", "a\nb")]),
        ("Add Ana and Luis to list.txt, one per line", [("append_file", "list.txt", "Ana\nLuis")]),
        ("Create robots.txt with this in it: Allow: *", [("write_file", "robots.txt", "Allow: *")]),
        ("Crea hola.txt dentro de work con el texto hola", [("write_file", "work/hola.txt", "hola")]),
        ("make the font size 14 in app.json (12 is too small)", [("set_key", "app.json", "fontSize", "14")]),
        (
            "replace Porto with Vila Nova in Gaia in essay.md",
            [("replace_text", "essay.md", "Porto", "Vila Nova in Gaia")],
        ),
        ("change the rent in todo.md from 900 to 950", [("replace_text", "todo.md", "900", "950")]),
        ("Give list.txt the new name items.txt", [("move", "list.txt", "items.txt")]),
        ("move list.txt into home under the name old list.txt", [("move", "list.txt", "home/old list.txt")]),
        ("move out/a.csv up one level", [("move", "out/a.csv", "./")]),
        ("make a copy of out/a.csv named c.csv", [("copy", "out/a.csv", "out/c.csv")]),
        ("Copy list.txt to both home and work", [("copy", "list.txt", "home/"), ("copy", "list.txt", "work/")]),
        ("busca la palabra Porto en mis archivos", [("search", ".", "Porto")]),
        (
            "rename list.txt to old.txt, then write 'tea' to a fresh list.txt",
            [("move", "list.txt", "old.txt"), ("write_file", "list.txt", "tea")],
        ),
        (
            "back up app.json as app.old, then set port to 81",
            [("copy", "app.json", "app.old"), ("set_key", "app.json", "server.port", "81")],
        ),
        ("Remove both gas bills", [("delete", "bills/gas-01.pdf"), ("delete", "bills/gas-02.pdf")]),
        ("Copy gas bill 2 to home", [("copy", "bills/gas-02.pdf", "home/")]),
        ("Enséñame el documento de la luz de enero", [("read_file", "bills/luz_enero.pdf")]),
        ("Take a.csv out of out and put it in home", [("move", "out/a.csv", "home/")]),
        ("Run 3 is over: delete list.txt", [("delete", "list.txt")]),
        ("Wipe the contents of todo.md", [("write_file", "todo.md", "")]),
        ("cambia Porto por Faro todas las veces en essay.md", [("replace_text", "essay.md", "Porto", "Faro")]),
        ("The port is 81 now, update app.json. The font size stays.", [("set_key", "app.json", "server.port", "81")]),
        ("mkdir docs", [("make_dir", "docs")]),
        ("bump the font size in app.json to 16", [("set_key", "app.json", "fontSize", "16")]),
        ("From now on, turn debug off in app.json", [("set_key", "app.json", "server.debug", False)]),
        ("Use 81 as the port value in app.json", [("set_key", "app.json", "server.port", "81")]),
        ("Move the csv files in out to home", [("move", "out/*.csv", "home/")]),
        ("tuck list.txt in with the notices", [("move", "list.txt", "notices/")]),
        ("make a copy of the out folder called old", [("copy", "out", "old")]),
        (
            "Delete list.txt, but first copy it to home",
            [("copy", "list.txt", "home/"), ("delete", "list.txt")],
        ),
        (
            "Rename essay.md to draft.md and replace Porto with Faro in it",
            [("move", "essay.md", "draft.md"), ("replace_text", "draft.md", "Porto", "Faro")],
        ),
        (
            "- remove the out folder\n- rename list.txt to todo.txt",
            [("delete", "out"), ("move", "list.txt", "todo.txt")],
        ),
    ],
)
def test_a_plain_request_leaves_one_plan(folder, words, steps):
    assert outlined(words, folder) == steps


@pytest.mark.parametrize(
    ("words", "step"),
    [
        ("Delete notes.md", ("delete", {"path": "home/notes.md"})),
        ("Only keep.txt should survive in out; wipe the rest", ("delete", {"path": "out/keep.txt"})),
        ("Rather than deleting list.txt, park it in home", ("delete", {"path": "list.txt"})),
        ("The essay is in, I don't need its backup so remove that", ("delete", {"path": "essay.md"})),
        ("Rescue keep.txt by moving it to home, and then delete the out folder", ("delete", {"path": "out"})),
        ("One more line for list.txt: delete the spare keys", ("delete", {"path": "list.txt"})),
        ("Delete list.txt if it is empty", ("delete", {"path": "list.txt"})),
        ("Delete the blurry csv files in out", ("delete", {"path": "out/*.csv"})),
        ("Clean up the out folder", ("delete", {"path": "out/*"})),
        ("Delete list.txt and email essay.md", ("delete", {"path": "list.txt"})),
        ("Send list.txt to Maria", ("move", {"source": "list.txt", "destination": "Maria/"})),
        ("Add 'tea' at the top of list.txt", ("append_file", {"path": "list.txt", "content": "tea"})),
        (
            "Add that thing I forgot to list.txt",
            ("append_file", {"path": "list.txt", "content": "that thing I forgot"}),
        ),
        ("We are out of tea, add it to list.txt", ("append_file", {"path": "list.txt", "content": "it"})),
        ("Add 'tea' to list.txt and essay.md", ("append_file", {"path": "list.txt", "content": "tea"})),
        ("Create essay.md with 'new'", ("write_file", {"path": "essay.md", "content": "new"})),
        ("Create a summary of out in summary.md", ("write_file", {"path": "summary.md", "content": ""})),
        ("Add 'tea', and also 'jam', to list.txt", ("append_file", {"path": "list.txt", "content": "tea"})),
        ("Change the rent in todo.md to 950", ("replace_text", {"path": "todo.md", "old": "rent", "new": "950"})),
        (
            "set port to something higher in app.json",
            ("set_key", {"path": "app.json", "key": "server.port", "value": "something higher"}),
        ),
        ("empty everything in todo.md about rent", ("write_file", {"path": "todo.md", "content": ""})),
        ("just keep the important things", ("list_dir", {"path": "."})),
        ("Create essay.md", ("write_file", {"path": "essay.md", "content": ""})),
    ],
)
def test_a_likely_misreading_gets_a_question(make_iris, folder, words, step):
    run = make_iris([{"reply": plan(step)}]).propose(words, folder)
    assert (run.status, run.preview) == ("cannot_plan", None)


@pytest.mark.parametrize(
    ("words", "arguments", "gone"),
    [
        ("delete essay.md.bak but keep essay.md", {"path": "essay.md.bak"}, ["essay.md.bak"]),
        (
            "Borra los .csv de out, pero no toques keep.txt",
            {"path": "out/*.csv", "exclude": ["keep.txt"]},
            ["out/a.csv", "out/b.csv"],
        ),
    ],
)
def test_keeping_what_is_not_at_risk_stops_nothing(make_iris, folder, words, arguments, gone):
    run = make_iris([{"reply": plan(("delete", arguments))}]).propose(words, folder)
    assert [change.path for change in run.preview.changes] == gone


@pytest.mark.parametrize(
    "words",
    [
        "delete the gas bill",
        "delete the three gas bills",
        "delete the paid gas bills",
        "delete one of the gas bills",
        "Delete both gas bills. Only the paid ones.",
        "delete all the gas bills except the important one",
    ],
)
def test_a_description_that_leaves_room_picks_no_file(folder, words):
    assert outlined(words, folder) == []


def test_a_described_set_is_whole_among_many_files(folder):
    fill(folder, {f"bills/a-bill-{number}.pdf": "" for number in range(60)})
    assert outlined("delete all the gas bills", folder) == [("delete", f"bills/gas-0{n}.pdf") for n in (1, 2)]


def test_a_set_too_large_for_a_plan_is_not_done_in_part(make_iris, folder):
    fill(folder, {f"bills/gas-{number}.pdf": "" for number in range(10, 20)})
    run = make_iris([{"reply": plan(("delete", {"path": "bills/gas-01.pdf"}))}]).propose("delete the gas bills", folder)
    assert (run.status, "more than 8 steps" in run.message) == ("cannot_plan", True)


def test_a_file_of_secrets_is_not_opened_for_the_listing(folder):
    fill(folder, {".env": "TOKEN=Porto\n"})
    held = listing("Replace Porto with Faro in .env and essay.md", Workspace(folder)).phrases
    assert ("Porto" in held["essay.md"], ".env" in held) == (True, False)
