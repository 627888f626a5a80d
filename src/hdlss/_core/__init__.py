"""What every main classifier is made of: its inputs, its training and its rule."""
