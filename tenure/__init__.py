"""Tenure's library: tables, statistics, checks, charts and PDFs. It imports no Django."""
