"""What every model is made of: its assays, its outcome, its rule and its link."""
