"""Ranking, corrections, tables and pictures."""
