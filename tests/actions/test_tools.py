import os

import pytest
from support import fill, plan, texts, tree


@pytest.fixture
def apply(iris, tmp_path):
    def run(files, *steps):
        folder = fill(tmp_path / "files", files)
        result = iris.propose(plan=plan(*steps), workspace=folder)
        if result.status == "awaiting_approval":
            result = iris.approve(result.run_id, result.preview.digest)
        return result, folder

    return run


@pytest.mark.parametrize(
    ("files", "step", "after"),
    [
        ({}, ("write_file", {"path": "a/b [1].txt", "content": "é"}), {"a/b [1].txt": "é"}),
        ({"a": "x"}, ("append_file", {"path": "a", "content": "y"}), {"a": "x\ny\n"}),
        ({"a": "x\r\n"}, ("append_file", {"path": "a", "content": "y\nz"}), {"a": "x\r\ny\r\nz\r\n"}),
        ({}, ("append_file", {"path": "a", "content": "y"}), {"a": "y\n"}),
        ({"a": "x.x", "b": "y"}, ("replace_text", {"path": "*", "old": "x", "new": r"\1"}), {"a": r"\1.\1", "b": "y"}),
        ({"a": "1", "d/": ""}, ("move", {"source": "a", "destination": "d"}), {"d/a": "1"}),
        ({"a.x": "1"}, ("move", {"source": "*.x", "destination": "d"}), {"d/a.x": "1"}),
        ({"a": "1", "d/b": "2"}, ("move", {"source": "*", "destination": "d"}), {"d/a": "1", "d/b": "2"}),
        ({"d/e/a": "1"}, ("move", {"source": "d", "destination": "f"}), {"f/e/a": "1"}),
        ({"d/a": "1"}, ("copy", {"source": "d", "destination": "f"}), {"d/a": "1", "f/a": "1"}),
        ({"a": "1", ".b": "2"}, ("delete", {"path": "*"}), {".b": "2"}),
        ({"a.x": "", "d/e/b.x": "", "d/c": ""}, ("delete", {"path": "**/*.x"}), {"d/c": ""}),
        ({"[a]": "1", "a": "2"}, ("delete", {"path": "[a]"}), {"a": "2"}),
        ({"~/a": "1"}, ("delete", {"path": "./~"}), {}),
        ({"d/a": "", "d/e/Keep": "", "d/e/b": ""}, ("delete", {"path": "d", "exclude": ["keep"]}), {"d/e/Keep": ""}),
        ({"d/a": "", "d/e/b": ""}, ("delete", {"path": "d/*", "exclude": ["e/b"]}), {"d/e/b": ""}),
        ({"d/a": "", "d/e/a[1]": ""}, ("delete", {"path": "d", "exclude": ["e/a[1]"]}), {"d/e/a[1]": ""}),
        ({"d/a": "", "d/k": ""}, ("delete", {"path": "d", "exclude": ["d//k"]}), {"d/k": ""}),
        ({"d/a": "", "d/e\u0301": ""}, ("delete", {"path": "d", "exclude": ["\u00e9"]}), {"d/e\u0301": ""}),
        ({"d/a": "", "k": ""}, ("delete", {"path": "d", "exclude": ["k", "*.bak"]}), {"k": ""}),
        ({"l1": ""}, ("append_file", {"path": "l?", "content": "y"}), {"l1": "y\n"}),
        ({"a": "1\r\n2\r\n"}, ("replace_text", {"path": "a", "old": "\n2", "new": "\n3"}), {"a": "1\r\n3\r\n"}),
        ({"a": "1\n2\n1\r\n2\n"}, ("replace_text", {"path": "a", "old": "1\n2", "new": "3"}), {"a": "3\n3\n"}),
        ({"a": "x", "b": "%PDF-x"}, ("replace_text", {"path": "*", "old": "x", "new": "y"}), {"a": "y", "b": "%PDF-x"}),
    ],
)
def test_the_effect_of_each_tool(apply, files, step, after):
    result, folder = apply(files, step)
    assert (result.status, texts(folder)) == ("executed", after)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_edit_keeps_the_encoding(apply, encoding):
    content = "The café is open.\r\nIt sells crêpes.\r\n"
    _, folder = apply({"a": content.encode(encoding)}, ("replace_text", {"path": "a", "old": "open", "new": "fermé"}))
    assert (folder / "a").read_bytes() == content.replace("open", "fermé").encode(encoding)


@pytest.mark.parametrize(
    ("name", "before", "key", "value", "after"),
    [
        ("a.yaml", "# c\na:   1  # d\nb: 2\n", "a", True, "# c\na:   true  # d\nb: 2\n"),
        ("a.yaml", "a:\r\n  b: 1  # d\r\n\r\nz: 2\r\n", "a.c", "no", "a:\r\n  b: 1  # d\r\n  c: 'no'\r\n\r\nz: 2\r\n"),
        ("a.yml", "a:\nb: [1, 2]\n", "a", 3, "a: 3\nb: [1, 2]\n"),
        ("a.yml", "a:\n  - x\n  - y\n", "a.1", "z", "a:\n  - x\n  - z\n"),
        ("a.yml", "# empty", "a.b", 1, "# empty\na: {b: 1}\n"),
        ("a.json", '{\n\t"a": 1.50,\n\t"b": {"c":1}\n}\n', "b.c", "é", '{\n\t"a": 1.50,\n\t"b": {"c":"é"}\n}\n'),
        ("a.json", '{\n  "a": 1\n}', "b", [1], '{\n  "a": 1,\n  "b": [1]\n}'),
        ("a.json", '{"a.b": 1}', "a.b", None, '{"a.b": null}'),
        ("a.json", '{"p": {"a.b": 1}}', "p.a.b", 2, '{"p": {"a.b": 2}}'),
        ("a.toml", "a = 1\r\nb = 1\n", "a", 2, "a = 2\r\nb = 1\n"),
        ("a.json", "{}", "a", 1, '{"a": 1}'),
        ("a.toml", "[s]  # c\r\nport = 1  # d\r\n", "s.host", "x", '[s]  # c\r\nport = 1  # d\r\nhost = "x"\r\n'),
    ],
)
def test_set_key_keeps_comments_and_layout(apply, name, before, key, value, after):
    _, folder = apply({name: before}, ("set_key", {"path": name, "key": key, "value": value}))
    assert texts(folder) == {name: after}


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (("delete", {"path": "missing"}), "Nothing in the workspace matches"),
        (("delete", {"path": "."}), "workspace itself"),
        (("write_file", {"path": "d", "content": ""}), "is a folder"),
        (("write_file", {"path": "a/x", "content": ""}), "not a folder"),
        (("move", {"source": "d", "destination": "d/e"}), "into itself"),
        (("move", {"source": "**/a", "destination": "e"}), "would both become"),
        (("replace_text", {"path": "a", "old": "absent", "new": ""}), "is not in a"),
        (("set_key", {"path": "c.yaml", "key": "x", "value": 2}), "without changing something else"),
        (("set_key", {"path": "c.json", "key": "x", "value": 2}), "not valid JSON"),
        (("set_key", {"path": "alias.yaml", "key": "y.k", "value": 2}), "without changing something else"),
        (("set_key", {"path": "tag.yaml", "key": "x", "value": 2}), "not valid YAML"),
        (("delete", {"path": "d", "exclude": ["aa"]}), "no aa to keep"),
        (("write_file", {"path": "new/" + "n" * 256, "content": ""}), "longer than 255 bytes"),
    ],
)
def test_a_failed_step_stops_the_whole_plan(apply, step, cause):
    files = {"a": "1", "d/a": "2", "c.yaml": "x: &one 1\ny: *one\n", "c.json": "{"}
    files |= {"alias.yaml": "x: &one {k: 1}\ny: *one\n", "tag.yaml": "x: !!bool maybe\n"}
    result, folder = apply(files, ("write_file", {"path": "first", "content": ""}), step)
    assert (result.status, texts(folder)) == ("failed", files)
    assert cause in result.message


def test_reads(apply):
    steps = [
        ("list_dir", {"path": "."}),
        ("find_files", {"path": ".", "name": "*.LOG", "larger_than_bytes": 3}),
        ("search", {"path": "d", "text": "disk"}),
    ]
    result, _ = apply({"a.log": "ok", "d/b.log": "fine\r\nDisk full\r\n"}, *steps)
    assert [output.text for output in result.outputs] == ["a.log\nd/", "d/b.log", "d/b.log:2: Disk full"]


def test_delete_by_age(apply, tmp_path):
    os.utime(fill(tmp_path / "files", {"d/old": "", "d/new": ""}) / "d/old", (0, 0))
    _, folder = apply({}, ("delete", {"path": "d", "older_than_days": 30}))
    assert texts(folder) == {"d/new": ""}


def test_links_and_modes(apply, tmp_path):
    folder = fill(tmp_path / "files", {"run.sh": "a", "d/x": "1"})
    (folder / "run.sh").chmod(0o751)
    (folder / "alias").symlink_to("run.sh")
    (folder / "door").symlink_to("d")
    result, _ = apply({}, ("write_file", {"path": "alias", "content": "b"}), ("delete", {"path": "door"}))
    assert [(c.kind, c.path, c.link_target) for c in result.preview.changes] == [
        ("delete", "door", "d"),
        ("modify", "run.sh", None),
    ]
    assert (tree(folder)["run.sh"], tree(folder)["alias"][0], texts(folder)["d/x"]) == ((b"b", 0o751), "run.sh", "1")


def test_the_preview_shows_the_net_effect_of_all_steps(apply):
    steps = [("move", {"source": "a", "destination": "d/"}), ("delete", {"path": "d"})]
    result, _ = apply({"a": "precious\n", "b": "1", "c": "2"}, *steps, ("move", {"source": "b", "destination": "c"}))
    assert [(c.kind, c.path, c.destination) for c in result.preview.changes] == [
        ("delete", "a", None),
        ("delete", "c", None),
        ("move", "b", "c"),
    ]
    assert result.preview.changes[0].diff == "--- a/a\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-precious\n"


def test_the_diff_of_a_long_file_shows_only_the_change(apply):
    content = "".join(f"{number}\n" for number in range(50_000))
    result, _ = apply({"a": content}, ("append_file", {"path": "a", "content": "end"}))
    assert result.preview.changes[0].diff.endswith("@@ -49998,3 +49998,4 @@\n 49997\n 49998\n 49999\n+end\n")


def test_a_move_never_loses_the_file_behind_a_link(apply, tmp_path):
    folder = fill(tmp_path / "files", {"docs/r.txt": "report", "new": "draft"})
    (folder / "r.txt").symlink_to("docs/r.txt")
    result, _ = apply({}, ("move", {"source": "*.txt", "destination": "docs"}))
    assert (result.status, "would replace it" in result.message) == ("failed", True)
    apply({}, ("move", {"source": "new", "destination": "r.txt"}))
    assert texts(folder) == {"docs/r.txt": "report", "r.txt": "draft"}


def test_exclude_holds_through_a_linked_folder(apply, tmp_path):
    folder = fill(tmp_path / "files", {"real/a": "", "real/keep": ""})
    (folder / "logs").symlink_to("real")
    apply({}, ("delete", {"path": "logs/*", "exclude": ["logs/keep"]}))
    assert texts(folder) == {"real/keep": ""}


def test_a_link_to_a_name_that_is_not_utf8_is_not_copied_wrongly(apply, tmp_path):
    os.symlink(b"caf\xe9", fill(tmp_path / "files", {"d/": ""}) / "d/link")
    result, _ = apply({}, ("copy", {"source": "d", "destination": "e"}))
    assert (result.status, "not valid UTF-8" in result.message) == ("failed", True)


def test_new_folders_stay_as_private_and_as_shared_as_they_should(apply, tmp_path):
    folder = fill(tmp_path / "files", {"private/a": "1", "team/": ""})
    (folder / "private").chmod(0o700)
    (folder / "team").chmod(0o2775)
    apply({}, ("copy", {"source": "private", "destination": "copy"}), ("make_dir", {"path": "team/new"}))
    assert (tree(folder)["copy"][1], tree(folder)["team/new"][1] & 0o2000) == (0o700, 0o2000)


def test_a_folder_can_be_replaced_by_one_with_the_same_file(apply, tmp_path):
    (fill(tmp_path / "files", {"p/a": "1"}) / "p").chmod(0o710)
    result, folder = apply({}, ("delete", {"path": "p"}), ("write_file", {"path": "p/a", "content": "1"}))
    assert (result.status, texts(folder)) == ("executed", {"p/a": "1"})


def test_a_read_only_folder_fails_before_approval(iris, workspace, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, _: os.stat(path).st_mode & 0o200)  # As for anyone but root.
    (workspace / "logs").chmod(0o555)
    result = iris.propose(plan=plan(("delete", {"path": "logs/app.log"})), workspace=workspace)
    (workspace / "logs").chmod(0o755)
    assert (result.status, "logs is read-only" in result.message) == ("failed", True)


@pytest.mark.parametrize(
    "steps",
    [
        [("delete", {"path": ".env"})],
        [("append_file", {"path": ".env", "content": "B=1"})],
        [("copy", {"source": ".env", "destination": "a"})],
        [("move", {"source": ".env", "destination": "a"}), ("append_file", {"path": "a", "content": "B=1"})],
    ],
)
def test_a_preview_shows_no_secret(iris, tmp_path, steps):
    result = iris.propose(plan=plan(*steps), workspace=fill(tmp_path / "files", {".env": "KEY=hunter2\n"}))
    assert "may hold secrets" in result.preview.changes[-1].diff
    assert "hunter2" not in result.model_dump_json()
