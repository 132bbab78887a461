"""Backups: one ZIP file with every table, every stored file and the keys, which either database can restore."""
