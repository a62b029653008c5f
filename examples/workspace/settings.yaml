# Reminders
debug: false  # prints each reminder
day: 1
