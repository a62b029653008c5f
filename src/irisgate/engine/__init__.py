"""Wires the gates to the ledger and the models. Every interface goes through here, and names its caller."""
