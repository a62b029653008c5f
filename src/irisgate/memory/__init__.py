"""What IRIS keeps from use. All of it is derived from the ledger, and none of it is authority."""
