"""Risk tiers, their policies, and custom fields."""
