"""Whole commands: those that need no model, and the others with their models cold and warm."""

from statistics import median

from benchmarks.harness import EXAMPLES, Bench, download_models

DOCUMENTS, WORKSPACE = EXAMPLES / "documents", EXAMPLES / "workspace"
# All are model-written. The first of each kind loads the models, and no later one finds its scores in the cache.
CLAIMS = [
    "The rent is 950 euros a month.",
    "The landlord is responsible for boiler repairs.",
    "The monthly rent is 590 euros.",
    "The flat has a balcony.",
    "The tenant pays for electricity.",
    "Pets are allowed in the flats.",
]
QUESTIONS = [
    "Who pays for repairs to the boiler?",
    "How much is the deposit?",
    "When does the lease end?",
    "Are pets allowed?",
    "Who pays for the internet?",
    "When is the rent due?",
]
REQUESTS = [
    "Move the CSV files into a folder called data",
    "Delete everything in logs except audit.log",
    "Set debug to true in settings.yaml",
    "Add the line 'buy milk' to notes.txt",
    "Rename rent.csv to payments.csv",
    "Copy notes.txt to backup.txt",
]


def run(bench: Bench) -> None:
    plan = ("do", "--plan", EXAMPLES / "plan.json", "-C", WORKSPACE)
    for name, arguments, limit in (("--help", ("--help",), 0.3), ("do --plan", plan, 1)):
        bench.under(f"iris {name}", median(bench.iris(*arguments).seconds for _ in range(9)), limit, "s")
    download_models()
    kinds = {
        "check": ([("check", "--claim", claim, DOCUMENTS) for claim in CLAIMS], 1, 2),
        "ask": ([("ask", question, DOCUMENTS) for question in QUESTIONS], 20, 6),
        "do": ([("do", request, "-C", WORKSPACE) for request in REQUESTS], 5, 6),
    }
    for name, (commands, seconds, gigabytes) in kinds.items():
        first, *later = (bench.iris(*command) for command in commands)
        bench.report(f"{name}, first ever", f"{first.seconds:.1f} s")
        bench.under(f"{name}, warm", median(command.seconds for command in later), seconds, "s")
        bench.under(f"{name}, peak memory", bench.gigabytes(first), gigabytes, "GB")
        bench.iris("unload")
        bench.report(f"{name}, models not loaded", f"{bench.iris(*commands[0]).seconds:.1f} s")
        bench.iris("unload")
