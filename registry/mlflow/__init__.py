"""The optional link to MLflow's model registry. It only reads."""
