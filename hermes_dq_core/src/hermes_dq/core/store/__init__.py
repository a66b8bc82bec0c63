"""The SQLite store. Each change is one transaction that also queues the effects it causes."""
