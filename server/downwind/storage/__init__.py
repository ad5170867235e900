"""The database: connections, schema, migration and backup."""
