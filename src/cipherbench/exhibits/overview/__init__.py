"""Our own exhibits, which belong to no paper."""
