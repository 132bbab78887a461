"""Ties findings to the failure modes behind them."""
