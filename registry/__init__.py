"""The inventory: models, versions, stages, findings, agreements, decisions and reminders."""
