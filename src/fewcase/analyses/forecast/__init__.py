"""Forecasting from a pilot: measure its learning curve, summarise it, and continue it."""
