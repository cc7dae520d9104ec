"""From counts to transitions, and the choice of an order."""
