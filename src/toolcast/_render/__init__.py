"""From what a function returned to the `Result` that the model reads."""
