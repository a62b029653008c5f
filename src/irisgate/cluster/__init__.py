"""Spreading checks and questions over machines. Only this imports Temporal, and no action passes here."""
