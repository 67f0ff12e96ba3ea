"""What tern-report and tern-scale share."""
