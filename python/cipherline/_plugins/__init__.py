"""Parts from outside: the classes that users extend, their loading, and the registry of them."""
