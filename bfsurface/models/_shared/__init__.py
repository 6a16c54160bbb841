"""What two or more models use."""
