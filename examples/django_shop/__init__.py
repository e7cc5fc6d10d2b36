"""Django: a project of one app, in which an order and its deadline commit together."""
