"""tern-scale: runs scaling experiments, and plots them."""
