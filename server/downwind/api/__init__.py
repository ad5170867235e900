"""The HTTP application that joins each feature's routes."""
