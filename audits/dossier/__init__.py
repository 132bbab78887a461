"""The dossier: a model's record as a signed PDF, with what is wrong or missing said first."""
