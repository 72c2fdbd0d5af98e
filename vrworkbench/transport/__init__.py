"""Private. Messages over ZeroMQ sockets."""
