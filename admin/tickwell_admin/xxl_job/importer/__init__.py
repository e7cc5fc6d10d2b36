"""Reads XXL-JOB's database, and turns it into apps, jobs and users."""
