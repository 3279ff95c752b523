"""Many shapes to a folder: in any format, on several cores or machines, and resumable."""
