"""What all operators share: arguments, arrays, jobs, devices and settings."""
