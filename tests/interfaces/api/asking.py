"""What the tests of the HTTP API send, and what the scripted models reply."""

from servers import until
from support import LEASE, claims, plan, text

CHECK = {"claim": "The monthly rent is 950 euros.", "sources": [text(LEASE)]}
DELETE = {"plan": plan(("delete", {"path": "a.csv"}))}
REPLIES = [
    *({"when": f"delete {name}", "reply": plan(("delete", {"path": name}))} for name in ("b.csv", "a.csv")),
    {"when": "monthly rent", "reply": claims("The monthly rent is 950 euros.", answer="950 euros")},
]
ANSWERS = [{"claim": "What is the monthly rent? ", "supported": 0.9}]
UNKNOWN = "0" * 26


def approve(client, run, **options):
    return client.post(f"/v1/runs/{run['run_id']}/approve", json={"digest": run["preview"]["digest"]}, **options)


def ended(client, run_id):
    return until(lambda: (run := client.get(f"/v1/runs/{run_id}").json()).get("status") != "running" and run)
