"""What several adapters need. Nothing here imports a framework."""
