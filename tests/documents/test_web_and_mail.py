from email.message import EmailMessage

import pytest
from support import pdf

from irisgate import UsageError
from irisgate.documents.read import read_bytes


@pytest.mark.parametrize(
    "hidden",
    [
        "<script>document.write('It is free.')</script>",
        "<!-- It is free. -->",
        "<template>It is free.</template>",
        "<span hidden>It is free.</span>",
        "<span style='DISPLAY: none !important'><b>It is free.</b></span>",
        "<span style='font-size:0px'>It is free.</span>",
        "<span style='position:absolute;left:-9999px'>It is free.</span>",
        "<style>/* a */ b, .gone { visibility: hidden }</style><span class='a gone'>It is free.</span>",
        "<del>It is free.</del>",
    ],
)
def test_what_a_browser_does_not_show_is_not_read(readings, hidden):
    assert readings("a.html", f"<p>The rent {hidden}is\n950&nbsp;&euro;.</p>") == ["The rent is 950 €."]


def test_what_a_browser_shows_is_read(readings):
    page = "<style>@media print { .a { display: none } }</style><p class=a>It is one.<div style='font-size:0'>"
    page += "<p style='font-size:12px'>It is two.</div></body></html>It is three."
    assert readings("a.html", page) == ["It is one.", "It is two.", "It is three."]


def test_a_page_is_read_with_its_structure(located):
    page = """<h1>Café</h1><table><tr><td><p>Guests may not:<ol><li><p>smoke<li>shout</ol>
        <table><tr><th rowspan=2>Room<th colspan=2>Price<tr><th>low<th>high<tr><td>Suite<td>90<sup>1</sup><td>120
        <tr hidden><td>Attic<td>1<td>2</table><td>It is open.</table>"""
    assert located("a.htm", page.encode("cp1252")) == [
        ("Café", "paragraph 1"),
        ("Guests may not:", "paragraph 2"),
        ("Guests may not: smoke", "paragraph 3"),
        ("Guests may not: shout", "paragraph 4"),
        ("Room, Price low, Price high", "table 1, row 1"),
        ("Room is Suite; Price low is 90^1; Price high is 120", "table 1, row 3"),
        ("It is open.", "paragraph 5"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<div>" * 300 + "a", "200 levels"),
        ("<div>" * 50_000 + "a", "200 levels"),
        ("<script>a()</script>", "Print it"),
        ("<table>" + "<tr><td rowspan=0>a<td>1" * 2000, "merges cover"),
    ],
    ids=range(4),
)
def test_a_page_that_cannot_be_read_names_its_cause(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read("a.html", content)


def message(subject, body, **options):
    mail = EmailMessage()
    mail["Subject"], mail["From"], mail["Date"] = subject, "José <jose@example.org>", "Mon, 4 Mar 2024 10:30:00 +0100"
    mail.set_content(body, **options)
    return mail


@pytest.mark.parametrize(
    "options", [{"cte": "base64"}, {"cte": "quoted-printable", "charset": "iso-8859-15"}, {"subtype": "html"}]
)
def test_a_message_is_read_with_its_header_lines(located, options):
    assert located("a.eml", message("Depósito", "The café owes 950 €.", **options).as_bytes()) == [
        ("Depósito", "Subject line"),
        ("From: José <jose@example.org>", "From line"),
        ("Date: 4 March 2024 10:30", "Date line"),
        ("The café owes 950 €.", "paragraph 1"),
    ]


def test_attachments_are_sources_and_one_that_cannot_be_read_is_listed(read):
    mail, forwarded = message("Lease", "It is plain."), message("Earlier", "It was agreed.")
    mail.add_alternative("<p>It is <b>rich</b>.", subtype="html")
    mail.get_payload()[1].add_related(b"GIF89a\0", "image", "gif", cid="<logo>")
    forwarded.add_attachment("Unit;Rent\nShop;9,5\n", subtype="csv", filename="rents.csv")
    mail.add_attachment(forwarded)
    mail.add_attachment(pdf(["The term is five years."]), "application", "pdf", filename="lease.pdf")
    mail.add_attachment(b"\0\1", "application", "octet-stream", filename="plan.dwg")
    passages, unread = read("a.eml", mail.as_bytes())
    assert {p.reading for p in passages if " is " in p.reading or " was " in p.reading} == {
        "It is rich.",
        "It was agreed.",
        "Unit is Shop; Rent is 9.5",
        "The term is five years.",
    }
    assert [item.place for item in unread] == ["a.eml, attachment plan.dwg"]
    assert read_bytes(mail.as_bytes(), "draft").text.endswith("It is rich.")
    assert "a.eml, its end" in [item.place for item in read("a.eml", mail.as_bytes()[:-60])[1]]


def test_a_forwarded_message_with_a_broken_header_gives_no_traceback(read):
    with pytest.raises(UsageError, match="is damaged"):
        read("a.eml", "Content-Type: message/rfc822\n\nSubject: a\x1cTo: b\n\nIt is here.")


def test_encrypted_and_deeply_nested_mail_is_refused(read):
    with pytest.raises(UsageError, match="is encrypted"):
        read("a.eml", "Subject: a\nContent-Type: application/pkcs7-mime\n\nabc")
    for depth in (250, 2000):
        with pytest.raises(UsageError, match="200 levels"):
            read("a.eml", "".join(f"Content-Type: multipart/mixed; boundary={n}\n\n--{n}\n" for n in range(depth)))
