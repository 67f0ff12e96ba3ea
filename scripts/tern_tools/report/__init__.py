"""tern-report: turns a profile into findings, tables and charts."""
