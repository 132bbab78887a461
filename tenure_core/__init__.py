"""People and roles, the ledger, signatures, stored files, jobs, mail and the page shell."""
