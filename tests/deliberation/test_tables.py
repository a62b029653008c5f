"""The tables and claims are model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irisgate.deliberation.tables import settle
from irisgate.documents.document import Passage

TABLES = {
    "sales": """Region | Q1 revenue | Q2 revenue
        North | 120 | 150
        South | 200 | 180
        West | 90 | 95""",
    "totals": """Region | 2023 | 2024
        North | 1,200 | 1,500
        North East | 400 | 800
        South | 2,000 | 1,800
        Total | 3,600 | 4,100""",
    "rents": """Unit | Tenant | Rent | Deposit | Lease end | Status
        101 | Ana Ruiz | €950 | €1,900 | 2027-03-04 | Current
        102 | Tom Reed | €1,100 | €1,100 | 2026-08-31 | Late
        201 | Mia Chen | €875.50 | €900 | 2027-01-15 | Current""",
    "staff": """Name | Department | Manager | Age | Salary
        Ana | Sales | Luis | 34 | 52,000
        Luis | Sales | Marta | 51 | 70,000
        Pia | Support | Marta | 28 | 41,000
        Marta | Board | | 60 | 98,000""",
    "ventas": """Provincia | Ventas 2023 | Ventas 2024 | Quejas
        Sevilla | 1.200,50 | 1.450,00 | 12
        Málaga | 980,25 | 870,75 | 30
        Cádiz | 2.100,00 | 2.310,00 | 7""",
    "long": """Region | Quarter | Revenue | Incidents
        North | Q1 | 10 | 4
        North | Q2 | 30 | 2
        South | Q1 | 25 | 1
        South | Q2 | 20 | 6""",
    "prices": """Product | Price | Weight
        Oak desk | $240.00 | 31 kg
        Pine desk | $180.00 | 22 kg
        Lamp | $35.50 | 900 g""",
    "spanned": """Shop | 2023 | | 2024 |
        | Revenue | Profit | Revenue | Profit
        Leeds | 500 | 40 | 550 | (12)
        York | 300 | 35 | 290 | 38""",
    "sections": """Item | Jan | Feb | Mar
        Madrid | | |
        Rent | 10 | 10 | 12
        Travel | 4 | 9 | 3
        Lisbon | | |
        Rent | 7 | 7 | 7
        Travel | 5 | 2 | 1""",
    "results": """Model | [BOLD] BLEU | Perplexity | Params
        Seq2Seq | 21.3 | 14.2 | 30M
        Transformer | 26.1±0.2 | 9.8 | 65M
        GraphNet (ours) | <bold>27.4</bold> | **9.1** | 48M
        - gating | 25.0 | 10.3 | 44M""",
    "turned": """Metric | Baseline | Lattice
        Accuracy | 81.0 | 84.5
        Error rate | 19.0 | 15.5""",
    "years": """Year | Revenue ($m) | Net profit ($m) | Margin
        2021 | 41.0 | 3.1 | 7.6%
        2022 | 48.2 | 2.4 | 5.0%
        2023 | 57.9 | 6.6 | 11.4%""",
    "layers": """Layers | Accuracy
        1 | 70.1
        2 | 72.6
        4 | 74.0""",
    "unmarked": """Method | F1
        Rules | 61.0
        Tagger | 70.2
        SpanNet | 74.9""",
    "cars": """Model | New | Used
        Astro | $21,000 | $9,000
        Brisa | $18,000 | $11,000""",
    "currencies": """Supplier | Price
        Alba | €100
        Brio | $105""",
}
CAPTIONS = {"totals": "Revenue by region (€ thousands)", "staff": "Employees", "results": "Results on the test set."}

# + holds, - fails, ? cannot be told; ~ marks a finding that is only partial.
CASES = """
sales + The South region had Q2 revenue of 180.
sales - The North region had Q2 revenue of 120.
sales + Revenue in the second quarter was 150 in the North.
sales + North had revenue of 120 in Q1 and 150 in Q2.
sales - North had revenue of 150 in Q1 and 120 in Q2.
sales + North and South had Q2 revenue of 150 and 180 respectively.
sales - North and South had Q2 revenue of 180 and 150 respectively.
sales - North and South had Q2 revenue of 180.
sales + North did not have Q2 revenue of 120.
sales + Revenue in the South region fell from Q1 to Q2.
sales - Revenue in the South region rose from Q1 to Q2.
sales + Revenue in the South didn't rise between Q1 and Q2.
sales + South's revenue fell in Q2.
sales + North's revenue rose, while South's revenue fell.
sales + South's revenue fell from 200 in Q1 to 180 in Q2.
sales - South's revenue fell from 210 to 180.
sales + North's revenue grew by 25% from Q1 to Q2.
sales - North's revenue grew by 20% from Q1 to Q2.
sales + North's revenue grew by 30.
sales + South had higher Q2 revenue than North.
sales - West had higher revenue than North in Q1.
sales + South's Q2 revenue was 30 higher than North's.
sales - South's Q2 revenue was 40 higher than North's.
sales + Compared with West, North had more revenue in Q1.
sales + South's Q2 revenue was higher than North's Q1 revenue.
sales + South had higher Q1 revenue than any other region.
sales - North had higher Q1 revenue than any other region.
sales + The difference between North and South in Q1 revenue was 80.
sales + South had the highest Q2 revenue.
sales - North had the highest Q2 revenue.
sales + North had the second highest Q2 revenue.
sales + The region with the lowest Q1 revenue was West.
sales + The highest Q1 revenue was 200.
sales + North's revenue was highest in Q2.
sales + West did not have the highest revenue in Q1.
sales + Total Q2 revenue was 425.
sales - Total Q2 revenue was 410.
sales + North and West had combined Q1 revenue of 210.
sales + North's total revenue was 270.
sales + Average Q1 revenue was 136.7.
sales + Total revenue rose from Q1 to Q2.
sales + South accounted for 42% of Q2 revenue.
sales + All regions had Q2 revenue above 90.
sales - Every region had Q1 revenue above 90.
sales + No region had Q2 revenue of more than 200.
sales + Two regions had Q2 revenue over 100.
sales - Three regions had Q2 revenue over 100.
sales - Revenue rose in all regions from Q1 to Q2.
sales + Revenue rose in all regions except South.
sales + Revenue rose in two of the three regions.
sales + Only South's revenue fell from Q1 to Q2.
sales - Only North's revenue rose from Q1 to Q2.
sales + Neither North nor West fell.
sales - Neither North nor West grew.
sales + Not all regions grew.
sales + All regions other than West had Q1 revenue above 100.
sales + North had 120 in Q1, and in Q2, 150.
sales + South's Q1 revenue is more than twice West's.
sales + North had the largest increase in revenue.
sales - South had the largest increase in revenue.
sales + South had the biggest drop in revenue.
sales + North's revenue grew more than West's from Q1 to Q2.
sales ? West's Q1 revenue was less than half of South's.
sales ? Revenue was 150 in Q2.
sales ? Did North have Q2 revenue of 150?
sales +~ South's revenue fell sharply from Q1 to Q2.
sales ? South's revenue fell from Q1 to Q2 because a shop closed.
sales ? The South region had Q2 profit of 180.
sales ? The East region had Q2 revenue of 180.
sales ? South had Q3 revenue of 180.
sales ? South had Q2 revenue of 180 in 2019.
sales ? South has more employees than North.
sales ? South had the highest staff turnover.
sales ? South had the highest Q2 revenue per employee.
sales ? South is expected to have Q2 revenue of 180.
sales ? The weather was fine.
totals + North had revenue of €1.5 million in 2024.
totals - North had revenue of €1,500 in 2024.
totals - North had revenue of $1.5 million in 2024.
totals + North East's revenue doubled from 2023 to 2024.
totals - North's revenue doubled from 2023 to 2024.
totals + South had the highest revenue in 2024.
totals + Total revenue in 2024 was 4,100.
totals + Total revenue increased in 2024.
totals + In 2023, North had 3 times more revenue than North East.
rents + The rent for unit 101 is 950 euros.
rents - The rent for unit 101 is 950 dollars.
rents - Tom Reed's deposit is €1,900.
rents + Ana Ruiz pays €950.
rents + The tenant of unit 102 is Tom Reed.
rents - The tenant of unit 102 is Mia Chen.
rents + The lease end for Ana Ruiz is March 4, 2027.
rents + The total rent is €2,925.50.
rents + Unit 201 has the lowest rent.
rents + Two tenants are current.
rents - All tenants are current.
rents + Tom Reed's rent is the same as his deposit.
staff + Ana works in Sales.
staff - Pia works in Sales.
staff + Pia does not work in Sales.
staff - Ana and Pia work in Sales.
staff + Ana's manager is Luis.
staff - Ana's manager is Marta.
staff ? Luis's manager is Ana.
staff ? Ana left Sales.
staff + Luis is older than Ana.
staff + Pia is the youngest employee.
staff + Luis earns more than Pia.
staff - Ana earns 50,000.
staff + Ana earns about 50,000.
staff + The average salary in Sales is 61,000.
staff + There are three departments.
staff + Two employees work in Sales.
ventas + Las ventas de Sevilla en 2023 fueron de 1.200,50.
ventas - Las ventas de Málaga en 2024 fueron de 980,25.
ventas + Las ventas de Málaga bajaron de 2023 a 2024.
ventas - Las ventas de Málaga subieron entre 2023 y 2024.
ventas + Las ventas de Málaga no subieron en 2024.
ventas + Las ventas de Cádiz crecieron un 10% en 2024.
ventas + Cádiz tuvo más ventas que Sevilla en 2024.
ventas + Málaga tuvo el mayor número de quejas.
ventas + Málaga tuvo las menores ventas en 2023.
ventas + Málaga es la provincia con más quejas.
ventas + Málaga tuvo las ventas más bajas en 2023.
ventas + Ninguna provincia tuvo más de 30 quejas.
ventas + El total de quejas fue 49.
ventas + Sevilla had sales of 1,450 in 2024.
long + North had revenue of 30 in Q2.
long + North's revenue rose from Q1 to Q2.
long + South's incidents increased in Q2.
long + South had higher total revenue than North.
long + South had the highest total revenue.
long + North had the highest revenue in Q2.
long + South did better than North on incidents in Q1.
long ? North had higher revenue than South.
long ? North had the highest revenue.
prices + The lamp costs $35.50.
prices + The pine desk is cheaper than the oak desk.
prices + The oak desk is the most expensive product.
prices + The lamp is lighter than the pine desk.
prices + The lamp weighs 0.9 kg.
prices + The oak desk costs $60 more than the pine desk.
spanned + York had a profit of 38 in 2024.
spanned - York had a profit of 35 in 2024.
spanned + Profit in Leeds fell from 2023 to 2024.
spanned + York had the highest profit in 2024.
sections + Travel in Lisbon was 2 in February.
sections - Travel in Lisbon was 9 in February.
sections + Travel in Madrid peaked in February.
sections + Rent in Lisbon was unchanged from January to March.
results + Transformer has a BLEU of 26.1.
results + GraphNet outperforms Transformer.
results + GraphNet has better perplexity than Seq2Seq.
results - Seq2Seq has the best perplexity.
results + Seq2Seq has the highest perplexity.
results + GraphNet beats Transformer by 1.3 BLEU.
results - GraphNet beats Transformer by 2.3 BLEU.
results - GraphNet does not outperform Seq2Seq.
results +~ Our model outperforms all baselines.
results +~ Removing gating hurts performance.
results -~ Removing gating improves BLEU.
results +~ Gating improves BLEU.
results ? GraphNet has higher recall than Transformer.
turned + Lattice is better than the baseline.
turned - The baseline has a better error rate than Lattice.
totals + Revenue rose from 2023 to 2024.
totals - Revenue in 2024 was 1,500.
rents + Ana Ruiz paid a deposit of €1,900.
rents + Ana Ruiz's deposit is twice her rent.
staff + Ana is in Sales and Pia is in Support.
staff - Ana is in Support and Pia is in Sales.
years + Revenue grew every year.
years - Net profit grew every year.
years + Net profit more than doubled in 2023.
years + The margin rose by 6.4 percentage points in 2023.
years + Revenue in 2023 was $57.9 million, up from $48.2 million in 2022.
years - Revenue never exceeded $50 million.
years ? Gross profit was $6.6 million in 2023.
results + Seq2Seq is outperformed by Transformer.
results - Transformer is outperformed by Seq2Seq.
results + Transformer has lower BLEU than GraphNet, but more parameters.
results ? GraphNet outperforms the LatticeNet model.
results ? GraphNet may outperform Transformer.
layers +~ More layers improve accuracy.
layers -~ Reducing the number of layers improves accuracy.
layers + The model with 4 layers has an accuracy of 74.0.
unmarked +~ Our model outperforms the baselines.
unmarked ? Our model does not outperform the baselines.
cars ? Astro is better than Brisa when new.
currencies ? Brio is more expensive than Alba.
currencies ? The total price is 205.
"""


def rows_of(table):
    headers, *rows = ([cell.strip() for cell in line.split("|")] for line in table.splitlines())
    return [
        Passage(at, 0, " | ".join(row), f"row {at}", "", "", "", cells=tuple(zip(headers, row, strict=True)), table=0)
        for at, row in enumerate(rows)
    ]


def settled(name, claim):
    return settle(claim, rows_of(TABLES[name]), CAPTIONS.get(name, ""))


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_a_claim_is_settled_by_the_cells(case):
    name, expected, claim = case.split(" ", 2)
    found = settled(name, claim)
    mark = "?" if found is None else "-+"[found.holds] + "~" * (found.strength == "partial")
    assert mark == expected, found


def test_a_finding_shows_its_working_and_its_rows():
    found = settled("sales", "Revenue in the South region fell sharply from Q1 to Q2.")
    assert found.working == "South: 180 in Q2 revenue is below 200 in Q1 revenue."
    assert [row.quote for row in found.rows] == ["South | 200 | 180"]
    assert found.unexplained == ("sharply",)


def test_a_long_table_is_read_to_its_end_and_quoted_briefly():
    rows = rows_of("Customer | Balance\n" + "\n".join(f"C{at} | {at}" for at in range(1, 5001)))
    found = settle("C5000 has the highest balance.", rows, "")
    assert (found.holds, found.rows[0].quote, len(found.rows)) == (True, "C5000 | 5000", 12)
    assert settle("The total balance is 12,502,500.", rows, "").holds


WORDS = sorted({word for case in CASES.splitlines() for word in case.split()[2:]})


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(sorted(TABLES)), st.data())
def test_any_finding_rests_on_rows_of_the_table(name, data):
    own = [word for case in CASES.splitlines() if case.startswith(name) for word in case.split()[2:]]
    claim = " ".join(data.draw(st.lists(st.sampled_from(own) | st.sampled_from(WORDS), max_size=12)))
    if found := settled(name, claim):
        assert found.rows
        assert set(found.rows) <= set(rows_of(TABLES[name]))
