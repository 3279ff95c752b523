"""Train the networks that read photos and silhouettes."""
