"""Turns a crontab into command jobs that behave as cron ran them."""
