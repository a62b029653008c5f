import csv
import datetime
import io

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from irisgate.documents.csvtext import csv_sentences
from irisgate.documents.formats.cells import shown
from irisgate.documents.read import read_bytes

ROWS = ["Unit is Café; Rent is 1950.50; Note is big, bright", "Unit is Shop; Rent is 800.25"]


@pytest.mark.parametrize(
    "content",
    [
        'Unit,Rent,Note\nCafé,1950.50,"big, bright"\nShop,800.25,\n',
        "Unit;Rent;Note\r\nCafé;1.950,50;big, bright\r\nShop;800,25;\r\n".encode("cp1252"),
        "Unit\tRent\tNote\r\nCafé\t1950,50\tbig, bright\r\nShop\t800,25\r\n".encode("utf-16"),
        "\ufeffsep=|\nUnit|Rent|Note\nCafé|1950.50|big, bright\nShop|800.25|",
        'Rent roll,,\nBy,Ana,\n,,\nUnit,Rent,Note\nCafé,1950.50,"big,\nbright"\n,,\n\nShop,800.25,\n\nNo VAT.',
        ',Unit, Rent, Note\n,Café, "1950.50", "big, bright"\n,Unit, Rent, Note\n,Shop, 800.25,\n',
    ],
    ids=["clean", "semicolons", "tabs", "declared", "title rows", "padded"],
)
def test_a_csv_file_as_people_save_it_reads_like_a_clean_one(read, content):
    assert [p.reading for p in read("a.csv", content)[0] if p.cells] == ROWS


def test_a_csv_row_is_quoted_raw_and_read_under_its_title(read):
    passages, _ = read("a.csv", "Rents;\n\nUnit;Rent\nShop;800,25\n\nStaff;\nName;Role\nAna;Owner\n")
    assert [(p.quote, p.locator, p.heading, p.cells, p.table) for p in passages if p.cells] == [
        ("Shop;800,25", "line 4", "Rents", (("Unit", "Shop"), ("Rent", "800.25")), 2),
        ("Ana;Owner", "line 8", "Staff", (("Name", "Ana"), ("Role", "Owner")), 5),
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Tenant,Ana\nRent,950\nCity,Vigo", ["Tenant: Ana", "Rent: 950", "City: Vigo"]),
        ("A1,950,3\nB2,800,2", ["A1; 950; 3", "B2; 800; 2"]),
        ("Unit,2023,2024\nA1,950,980", ["Unit, 2023, 2024", "Unit is A1; 2023 is 950; 2024 is 980"]),
        (
            ",2023,,2024,\nUnit,In,Out,In,Out\nA,1,2,3,4",
            ["Unit is A; 2023 In is 1; 2023 Out is 2; 2024 In is 3; 2024 Out is 4"],
        ),
        ("Who,,Cost,\nUnit,User,In,Out\nA,B,1,2", ["Who Unit is A; Who User is B; Cost In is 1; Cost Out is 2"]),
        (
            "A,B,C\n01/02/2024,01/02/2024,01/02/2024\n,13/02/2024,2/13/2024",
            [
                "A is 01/02/2024; B is 1 February 2024; C is 2 January 2024",
                "B is 13 February 2024; C is 13 February 2024",
            ],
        ),
        ("Rent\n950,5\n800,25", ["Rent is 950.5", "Rent is 800.25"]),
        ("Unit;Rent\nA;1.234\nB;1,234", ["Unit is A; Rent is 1.234", "Unit is B; Rent is 1,234"]),
        ('Size,Kind\n"12,pipe\n5,nut', ['Size is "12; Kind is pipe', "Size is 5; Kind is nut"]),
    ],
    ids=[
        "labels",
        "no header",
        "years",
        "two header rows",
        "two groups",
        "dates",
        "one column",
        "ambiguous",
        "open quote",
    ],
)
def test_the_header_is_found(readings, content, expected):
    assert readings("a.csv", content)[-len(expected) :] == expected


def test_a_long_row_is_cut_between_cells_and_each_part_names_its_row(read):
    passages, _ = read("a.csv", f"Unit,History,Rent\nShop,{'It was let again. ' * 40},950")
    assert [p.reading for p in passages[-2:]] == [
        "Unit is Shop; History is It was let again.",
        "Unit is Shop; History is It was let again.; Rent is 950",
    ]
    assert [len(p.cells) for p in passages if p.cells] == [3]


@given(st.lists(st.lists(st.text('ab,;"\n ', max_size=6), min_size=2, max_size=2), min_size=1, max_size=5))
def test_cells_are_those_that_the_csv_module_wrote(rows):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([["Id", "First", "Second"], *(["x", *row] for row in rows)])
    found = [[cell for _, cell in s.cells] for s in csv_sentences(f"sep=,\n{out.getvalue()}", 600) if s.cells]
    assert found == [["x", *(" ".join(cell.split()) for cell in row)] for row in rows]


def test_a_table_on_standard_input_is_known_and_prose_is_not_taken_for_one():
    assert read_bytes(b"Unit,Rent\nA,1\nB,2\n", "input").format == "csv"
    assert read_bytes(b"Dear Ana, hello\nFirst, pay\nThen, leave\n", "input").format == "text"


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        ("0.30000000000000004", "General", "0.3"),
        ("1E-7", "", "0.0000001"),
        ("0.125", "0.0%", "12.5%"),
        ("2.675", "0.00", "2.68"),
        ("-1950.5", '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "-$1950.50"),
        ("1950.5", "#,##0.00\\ [$€-407]", "1950.50 €"),
        ("4200000", '0.0,,"M"', "4.2M"),
        ("30", '0 "days"', "30 days"),
        ("812", "00000", "00812"),
        ("12345", "0.00E+00", "12345"),
        ("45355", "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "2024-03-04"),
        ("45355", "mmm-yy", "March 2024"),
        ("45355.75", "m/d/yy h:mm AM/PM", "2024-03-04 18:00"),
        ("0.4375", "h:mm", "10:30"),
        ("1.5", "[h]:mm", "36:00"),
    ],
)
def test_a_number_is_read_as_its_format_shows_it(value, code, expected):
    assert shown(value, code) == expected


def workbook(fill, **options):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, options) as book:
        fill(book, book.add_worksheet("Rents"))
    return out.getvalue()


@pytest.mark.parametrize("options", [{}, {"date_1904": True}])
def test_a_workbook_is_read_with_its_titles_merges_and_formats(read, options):
    def fill(book, sheet):
        sheet.merge_range("B2:E2", "Rent roll")
        sheet.merge_range("B4:B5", "Unit")
        sheet.merge_range("C4:D4", "Rent")
        sheet.write_row("C5", ["amount", "rise"])
        sheet.write("E4", "Start")
        sheet.merge_range("B6:B7", "Shop")
        sheet.write_column("C6", [950, 980], book.add_format({"num_format": '"$"#,##0'}))
        sheet.write("D7", 0.03, book.add_format({"num_format": 9}))
        sheet.write("E6", datetime.date(2024, 3, 4), book.add_format({"num_format": 14}))
        other = book.add_worksheet("Old")
        other.write_row("Z900", ["Deposit", 1900])
        other.hide()

    passages, unread = read("a.xlsx", workbook(fill, **options))
    assert [(p.reading, p.locator, p.heading) for p in passages if p.heading and not p.is_heading] == [
        ("Unit is Shop; Rent amount is $950; Start is 4 March 2024", "sheet Rents, B6:E6", "Rents, Rent roll"),
        ("Unit is Shop; Rent amount is $980; Rent rise is 3%", "sheet Rents, B7:D7", "Rents, Rent roll"),
        ("Deposit: 1900", "hidden sheet Old, Z900:AA900", "Old"),
    ]
    assert (unread, {p.title for p in passages}) == ([], {""})


@pytest.mark.parametrize(
    ("stored", "last", "places"), [(5, "Total: 5", []), (0, "Total", ["B2"]), ("", "Total", ["B2"])]
)
def test_a_formula_without_its_value_is_unread(read, stored, last, places):
    def fill(book, sheet):
        sheet.write_row("A1", ["Rent", 5])
        sheet.write("A2", "Total")
        sheet.write_formula("B2", "=B1", None, stored)

    passages, unread = read("a.xlsx", workbook(fill))
    assert (passages[-1].reading, [item.place for item in unread]) == (
        last,
        [f"a.xlsx, sheet Rents, {p}" for p in places],
    )
