"""The linear classifiers that the theses compare theirs with."""
