"""The experiments of Verghese (2020) and Tillander (2013)."""
