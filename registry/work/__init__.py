"""A person’s work: their tasks, due dates, reminders and calendar."""
