"""Takes words, such as a patient's name, out of everything that the database holds of a model."""
