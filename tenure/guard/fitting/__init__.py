"""Learning a guard from validation cases."""

from tenure.guard.fitting.assembly import fit_spec, validation_table

__all__ = ["fit_spec", "validation_table"]
