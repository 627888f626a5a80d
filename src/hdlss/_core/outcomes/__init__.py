"""What a study predicts. Each kind of outcome is one module."""
