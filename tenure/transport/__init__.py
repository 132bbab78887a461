"""Requests to a Tenure server, for the client and for a guard that follows one."""
