"""Signing in: passwords, second factors, single sign-on, sessions, tokens, and the log of them."""
