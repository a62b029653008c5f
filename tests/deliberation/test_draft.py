import pytest
from hypothesis import given
from hypothesis import strategies as st

from irisgate.deliberation.draft import read_draft


@pytest.mark.parametrize(
    ("draft", "readings", "others"),
    [
        ("Sure! Here is what I found:\n\nThe rent is 950 euros.", ["The rent is 950 euros."], ["greeting", "lead_in"]),
        ("Sure, the rent is 5 euros.", ["Sure, the rent is 5 euros."], []),
        ("I could not find it, but the rent is high.", ["I could not find it, but the rent is high."], []),
        ("# Summary\nThe **rent** is due.", ["The rent is due."], ["heading"]),
        ("# The rent is free\nPay it.", ["The rent is free", "Pay it."], []),
        ("# Rent: 5 euros\nPay it.", ["Rent: 5 euros", "Pay it."], []),
        (
            "The tenant pays for:\n- water\n- gas",
            ["The tenant pays for: water", "The tenant pays for: gas"],
            ["lead_in"],
        ),
        ("The rent is\r\n950 euros.\r\n", ["The rent is 950 euros."], []),
        (
            "The bridge opened in 1962. Its deck is steel.",
            ["The bridge opened in 1962.", "The bridge's deck is steel."],
            [],
        ),
        ("The pump failed. It is likely that rust did it.", ["The pump failed.", "It is likely that rust did it."], []),
        ("Any questions? It ends on 2027-03-04.", ["It ends on 4 March 2027."], ["question"]),
        ("| Item | Cost |\n|---|---|\n| Gas | 5 |", ["Item is Gas; Cost is 5"], ["heading"]),
        ("Here is a summary of the lease:\n- The rent is due.", ["The rent is due."], ["lead_in"]),
        ("Prohibited:\n- Parking a car in the yard", ["Prohibited: Parking a car in the yard"], ["lead_in"]),
        ("False:\n\nThe rent is due.", ["False: The rent is due."], ["lead_in"]),
        ("Here is why he is a fraud:\n- He was late.", ["Here is why he is a fraud: He was late."], ["lead_in"]),
        ("The tenant pays the following:\n- Tax is due.", ["The tenant pays the following: Tax is due."], ["lead_in"]),
        ("Pets are allowed:\n- Any questions?", ["Pets are allowed:"], ["question"]),
        ("## Allowed\n- Dogs\n- Cats", ["Allowed: Dogs", "Allowed: Cats"], ["heading"]),
        ("## Myths\nThe rent is due.", ["Myths: The rent is due."], ["heading"]),
        ("# Rent doubles next year\nPay it.", ["Rent doubles next year", "Pay it."], []),
        ("| Rent | 590 euros |\n\nPay it.", ["Rent, 590 euros", "Pay it."], []),
        ("I don't know and the landlord is bankrupt.", ["I don't know and the landlord is bankrupt."], []),
        ("I could not find the rent and the deposit.", [], ["refusal"]),
        ("Are pets allowed? Of course!", ["Are pets allowed? Of course!"], ["question"]),
        ("The landlord is bankrupt\nany questions?", ["The landlord is bankrupt any questions?"], []),
        ("However, according to passage 2, the rent is due [1].", ["The rent is due."], []),
        ("According to the agent, the rent is due.", ["According to the agent, the rent is due."], []),
        ("Here's a summary in 80 words:\n\nThe rent is due.", ["The rent is due."], ["lead_in"]),
        ("Here is an overview of Plan B:\n- The fee is due.", ["Plan B: The fee is due."], ["lead_in"]),
        (
            "Here is a list of what is banned:\n- Dogs bark all day.",
            ["what is banned: Dogs bark all day."],
            ["lead_in"],
        ),
        ("The passages do not mention a lift.", [], ["refusal"]),
        ("The text does not say so, but pets are banned.", ["The text does not say so, but pets are banned."], []),
        (
            "Ana Ruiz, a nurse, was late. The bus was full. In May, she left.",
            ["Ana Ruiz, a nurse, was late.", "The bus was full.", "In May, Ana Ruiz left."],
            [],
        ),
        (
            "Here is a list of things that are illegal:\n- Dogs bark.",
            ["things that are illegal: Dogs bark."],
            ["lead_in"],
        ),
        ("In Article 5, the fee is due.", ["In Article 5, the fee is due."], []),
        ("The fee is based on document 7.", ["The fee is based on document 7."], []),
        ("The data does not include addresses.", ["The data does not include addresses."], []),
        ("The text does not mention nuts, and it is safe.", ["The text does not mention nuts, and it is safe."], []),
        ("The text does not contain any information on nuts, eggs or milk.", [], ["refusal"]),
        (
            "The lease is short. Your rights end. They return.",
            ["The lease is short.", "Your rights end.", "They return."],
            [],
        ),
        ("Some guests were late. They left.", ["Some guests were late.", "They left."], []),
        ("Hello Ana,\n\nThe rent is \x1b[1mdue\x1b[0m &amp; late.", ["The rent is due & late."], ["greeting"]),
    ],
)
def test_claims_and_what_is_no_claim(draft, readings, others):
    statements, rest = read_draft(draft)
    assert [statement.reading for statement in statements] == readings
    assert [other.kind for other in rest] == others


@given(
    st.lists(st.sampled_from(["word", "Word", "77", ". ", "\n", "\n\n", "- ", "# ", "|", ": ", "?", " ", "é😀", "**"]))
)
def test_no_word_is_skipped_in_silence(pieces):
    draft = "".join(pieces)
    statements, others = read_draft(draft)
    spans = [statement.span for statement in statements] + [(other.start, other.end) for other in others]
    assert sum(draft[start:end].count("ord") for start, end in spans) == draft.count("ord")


@pytest.mark.parametrize(
    "draft",
    ["kind regards " * 80 + "x", "." * 150_000 + "x", "&#" + "1" * 5000 + ";", "HOLDINGS" * 9 + " (UK) is late."],
    ids=["regards", "dots", "entity", "capitals"],
)
def test_a_draft_that_is_hard_to_match_is_still_read(draft):
    assert read_draft(draft)[0]
