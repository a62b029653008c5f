"""The server with the real judge, on answers of five sentences."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from statistics import quantiles
from typing import Any

from interfaces import web_support

from benchmarks.harness import Bench, download_models

CLIENTS = ((1, 20), (4, 20), (50, 50))
# Model-written. Each request draws names and figures of its own, so none finds its scores in the cache.
SOURCE = """Supply agreement between {buyer} and {seller}.
{seller} shall deliver {units} pallets of {goods} to {buyer} each month. The price is {price} euros for each pallet.
Invoices are payable within {days} days of their date. Late payment bears interest at {rate}% a year.
{seller} bears the cost of transport to {town}. {buyer} must report any damage within {report} days of delivery.
The agreement runs for {months} months. Either party may end it with {notice} weeks of written notice.
Disputes go to the courts of {town}. Neither party may assign the agreement without consent."""
ANSWER = (
    "{buyer} receives {units} pallets of {goods} every month. Each pallet costs {price} euros. "
    "An invoice has to be paid within {days} days. Transport to {town} is paid for by {seller}. "
    "It takes {notice} weeks of notice in writing to end the agreement."
)
NAMES = ("Alder", "Birch", "Cedar", "Dunlin", "Elm", "Fulmar", "Gorse", "Heron", "Ibis", "Juniper", "Kite", "Larch")


def request(rng: random.Random) -> dict[str, Any]:
    """In about one of four, the answer has the price wrong."""
    buyer, seller, town = rng.sample(NAMES, 3)
    facts: dict[str, Any] = {"buyer": f"{buyer} Foods", "seller": f"{seller} Mills", "town": f"{town}ton"}
    facts |= {name: rng.randrange(2, 900) for name in ("units", "price", "days", "report", "months", "notice")}
    facts |= {"goods": rng.choice(("flour", "oats", "sugar", "salt")), "rate": rng.randrange(2, 12)}
    said = facts | {"price": facts["price"] + 10 * (rng.random() < 0.25)}
    return {"claim": ANSWER.format(**said), "sources": [{"id": "agreement", "text": SOURCE.format(**facts)}]}


def run(bench: Bench) -> None:
    download_models()
    rng, secret = random.Random(0), web_support.token(bench.home)
    server, port = web_support.process()
    try:
        with web_support.client(f"http://127.0.0.1:{port}", secret) as client:

            def check(body: dict[str, Any]) -> tuple[float, str]:
                started = time.perf_counter()
                response = client.post("/v1/checks?wait=3600", json=body, timeout=3600).raise_for_status()
                return time.perf_counter() - started, response.json()["conclusion"]["status"]

            for _ in range(4):
                check(request(rng))
            for clients, count in CLIENTS:
                bodies, started = [request(rng) for _ in range(count)], time.perf_counter()
                with ThreadPoolExecutor(clients) as threads:
                    seconds, statuses = zip(*threads.map(check, bodies), strict=True)
                rate, cuts = 60 * count / (time.perf_counter() - started), quantiles(seconds, n=20, method="inclusive")
                figure = f"p50 {cuts[9]:.1f} s, p95 {cuts[18]:.1f} s, {rate:.1f} a minute; {dict(Counter(statuses))}"
                bench.report(f"{count} checks, {clients} at a time", figure)
    finally:
        server.terminate()
        server.wait()
