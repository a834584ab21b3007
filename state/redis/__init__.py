"""The store, its transactions and keys, and the embedded server."""
