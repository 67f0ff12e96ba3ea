"""The Python behind tern-report, tern-scale and the development scripts."""
