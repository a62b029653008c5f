"""The stages of both gates, as people read them."""

STAGES = {
    "read": "Reading the sources",
    "produce": "Drafting claims",
    "verify": "Verifying",
    "challenge": "Challenging",
    "analyse": "Analysing",
    "consolidate": "Consolidating",
    "lock": "Checking coherence",
    "guard": "Screening the request",
    "route": "Routing",
    "respond": "Wording the reply",
    "plan": "Planning",
    "compare": "Planning again, to compare",
    "decide": "Deciding",
    "dry_run": "Dry run",
    "premises": "Checking the premises",
    "commit": "Applying",
}
