"""Which of several chains draws each letter."""
