"""The stage that keeps the keyword index."""
