"""A Django project of one app, on the database that DB names."""
