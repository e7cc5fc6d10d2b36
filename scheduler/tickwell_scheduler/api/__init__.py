"""The gRPC services. Each call is checked and authorised here, once, for every kind of client."""
