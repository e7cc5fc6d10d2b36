"""The client API. The method `GetRun` is the function `get_run` of any module here."""
