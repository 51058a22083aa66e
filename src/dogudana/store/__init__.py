"""The database: SQLite or PostgreSQL, shared by any number of processes.

Each module here owns its tables and the statements on them. Importing one loads SQLAlchemy, which
is slow, so code that runs at start-up reaches them through `tables`, which imports on first use.
"""
