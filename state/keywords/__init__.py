"""The published keyword index."""
