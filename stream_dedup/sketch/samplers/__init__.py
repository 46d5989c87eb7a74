"""Turns sets into signatures, with a module for each way of sampling."""
