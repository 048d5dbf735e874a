"""Explorers. Python works out every coordinate; the scripts in `static/` only draw them."""
