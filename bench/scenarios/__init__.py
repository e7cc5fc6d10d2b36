"""What is measured. Each is a `Scenario`, listed in `bench/__main__.py`."""
