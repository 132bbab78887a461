"""Why a model predicts as it does: counterfactuals, importance and partial dependence."""
