"""Tokens and cost: the ledger of model calls, and the reports that are made from it."""
