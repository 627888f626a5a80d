"""Training on several studies, and carrying a model to a new one."""
