import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import fill

from irisgate import Source, UsageError
from irisgate.documents.material import Material
from irisgate.documents.read import read_bytes, read_file, read_sources


def passages(*texts):
    return Material(read_sources([Source(text=text) for text in texts])[0]).passages


def test_a_value_is_read_with_its_keys():
    content = {"name": "Hotel Alba", "amenities": {"free_parking": False, "WiFi": True, "petsAllowed": None}}
    found = passages(json.dumps({**content, "room types": ["single", "double"]}))
    assert [(p.reading, p.quote, p.locator) for p in found] == [
        ("name: Hotel Alba", '"name": "Hotel Alba"', "$.name"),
        ("amenities, free parking: no", '"free_parking": false', "$.amenities.free_parking"),
        ("amenities, wifi: yes", '"WiFi": true', "$.amenities.WiFi"),
        ("amenities, pets allowed: unknown", '"petsAllowed": null', "$.amenities.petsAllowed"),
        ("room types: single, double", '"room types": ["single", "double"]', '$["room types"]'),
    ]
    assert {p.title for p in found} == {"Hotel Alba"}


def test_a_long_string_is_cut_into_sentences_that_are_quoted_raw():
    review = (
        'The café was "fine" 😀, if a little loud for a Sunday morning.\n\nWe waited an hour for the soup. Never again.'
    )
    found = passages(json.dumps({"reviews": [{"review_text": review}]}))
    assert [json.loads(f'"{p.quote}"') for p in found] == [
        'The café was "fine" 😀, if a little loud for a Sunday morning.',
        "We waited an hour for the soup.",
        "Never again.",
    ]
    assert {(p.heading, p.locator) for p in found} == {("reviews, review text", "$.reviews[0].review_text")}


def test_rows_carry_their_cells_and_no_two_tables_share_a_number():
    rooms = '{"rooms": [{"type": "single", "price": 80}, {"type": "double", "price": 120.50}]}'
    found = passages(rooms, "| A | B |\n|-|-|\n| x | |\n| y | 2 |\n\n| C |\n|-|\n| z |")
    assert found[1].reading == "rooms: type is double; price is 120.50"
    assert [(p.cells, p.table) for p in found if not p.is_heading] == [
        ((("type", "single"), ("price", "80")), 0),
        ((("type", "double"), ("price", "120.50")), 0),
        ((("A", "x"), ("B", "")), 3),
        ((("A", "y"), ("B", "2")), 3),
        ((("C", "z"),), 6),
    ]


SCALARS = st.none() | st.booleans() | st.integers() | st.text() | st.text('ab. "\n\\é😀\ud800', min_size=101)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@given(st.lists(VALUES))
def test_any_json_gives_verbatim_quotes(value):
    text = json.dumps(value)
    for passage in passages(text):
        assert passage.quote == text[passage.start : passage.start + len(passage.quote)] != ""
        assert passage.locator.startswith("$")
        assert passage.reading.encode().decode() == passage.reading


def test_what_is_not_json_is_text_and_deep_json_is_refused(tmp_path):
    assert [read_bytes(data, "input").format for data in (b'{"a": 1}', b"[1] See the note.", b"12")] == [
        "json",
        "text",
        "text",
    ]
    for depth in (201, 100_000):
        with pytest.raises(UsageError, match="limit of 200 levels"):
            read_file(str(fill(tmp_path, {"a.json": "[" * depth + "]" * depth}) / "a.json"))
    assert passages('{"a":' * 200 + "1" + "}" * 200)[0].reading.endswith("a, a: 1")


def test_json_as_people_type_it_is_read_with_its_comments():
    found = passages('```json\n// Prices rise in May.\n{"site": "http://a.test/*", "sizes": [1, 2,], /* */}\n```')
    assert [(p.reading, p.locator) for p in found] == [
        ("site: http://a.test/*", "$.site"),
        ("sizes: 1, 2", "$.sizes"),
        ("Prices rise in May.", "line 2"),
    ]


def test_json_lines_are_rows_and_keep_their_text():
    text = '{"id": "a", "n": 1}\n\n{"id": "b", "n": 2}\n'
    assert [(p.reading, p.locator, p.table) for p in passages(text)] == [
        ("id is a; n is 1", "line 1", 0),
        ("id is b; n is 2", "line 3", 0),
    ]
    assert read_bytes(text.encode(), "batch").text == text
